// Watches the members of the running vertex that are state with no value. They lie on the stack, which has no shadow.

IMPORT(isUnset) int hostIsUnset(uint32_t field);
IMPORT(useState) void hostUseState(int site, int kind, uint32_t field);

#define RECORD_OF(entry, bytes, ...) char record##entry[bytes];
union LargestRecord {
  char none[RECORD_bytesPerField];
  VERTICES(RECORD_OF)
};

static struct {
  uintptr_t begin, end;
  uint32_t field;
} unset[sizeof(union LargestRecord) / RECORD_bytesPerField];
static unsigned numUnset;

// The words of the field that the glue is about to copy to its member, or back.
static char *moving;
static uint32_t movingField;

static void *expectMove(uint32_t field, void *words) {
  movingField = field;
  return moving = words;
}

// Makes a copy if it is the one that is expected, which is no use of the member.
static int moveField(char *to, char *from, uint32_t bytes) {
  if (!moving || (to != moving && from != moving)) return 0;
  if (from == moving && hostIsUnset(movingField))
    unset[numUnset++] = (__typeof__(*unset)){(uintptr_t)to, (uintptr_t)to + bytes, movingField};
  moving = 0;
  memcpy(to, from, bytes);
  return 1;
}

static void useMembers(char *pointer, uint32_t bytes, int kind) {
  const uintptr_t begin = (uintptr_t)pointer;
  for (unsigned i = numUnset; bytes > 0 && i-- > 0;) {
    if (begin >= unset[i].end || begin + bytes <= unset[i].begin) continue;
    hostUseState(__emu_site, kind, unset[i].field);
    if (kind & POINTER_ACCESS_write) unset[i] = unset[--numUnset];
  }
}

// As with edges, only a copy of nothing but bytes with no value is a read. One of the whole vertex is not.
static void copyMembers(char *to, char *from, uint32_t bytes) {
  const uintptr_t begin = (uintptr_t)from;
  for (unsigned i = 0; i < numUnset; ++i)
    if (begin >= unset[i].begin && begin + bytes <= unset[i].end) useMembers(from, bytes, 0);
  useMembers(to, bytes, POINTER_ACCESS_write);
}
