/** The hardware's rules for a running vertex, whatever language it is in. */
import { show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledComputeSet } from "../compiled/steps.js";
import { CallSite, type SourceLocation } from "../debug/call-site.js";
import type { FindingCode } from "../debug/finding.js";
import { callOf, type DebugRecord } from "../debug/records.js";
import { ACCESS, MAILBOX, ROUNDED } from "../kernel/mailbox.js";
import type { VertexRecords } from "../link/vertices.js";
import type { FieldInfo } from "../vertex/vertex-type.js";
import type { FaultLog } from "./fault-log.js";
import { type Culprit, describeWorker, type Extent, type Fault } from "./faults.js";
import { FloatingPointWatch } from "./floating-point.js";
import { type Conflict, RaceDetector, SUPERVISOR } from "./races.js";
import type { Shadow } from "./shadow.js";
import { UnsetState } from "./unset-state.js";

const UNWRITTEN_OUTPUT =
  "An Output holds nothing until its vertex writes it: declare the field InOut, or write the element first.";
const UNSET_STATE = "Give it one in addVertex, or with setInitialValue.";
const UNSET_MEMBER = `No constructor runs, so an initialiser in the class gives it none. ${UNSET_STATE}`;

/** A fault that stands only if no race explains it, which the next sync tells. */
interface Suspicion {
  readonly isExplained: () => boolean;
  readonly confirm: (times: number) => void;
  times: number;
}

function isWithin({ begin, end }: Extent, address: number, bytes: number): boolean {
  return address >= begin && address + bytes <= end;
}

export function verbOf(kind: number): string {
  return kind & ACCESS.write ? "writes" : "reads";
}

export class Rules {
  /** The line of compiled code that is running, as its codelet numbers them. */
  site = 0;
  /** Of the running vertex's image. */
  shadow: Shadow;
  #computeSet!: CompiledComputeSet;
  #records!: VertexRecords;
  #launch = SUPERVISOR;
  #worker: string | undefined;
  /** Where a TypeScript supervisor first launched a worker since its last sync. */
  #launchSite: CallSite | undefined;
  /** Faults that are tolerated have no limit, so those of one line on one byte share an entry. */
  readonly #suspicions = new Map<string, Suspicion>();
  readonly #races = new RaceDetector();
  readonly #unset = new UnsetState();
  readonly #watches: readonly FloatingPointWatch[];
  #floats: FloatingPointWatch | undefined;

  constructor(
    private readonly shadows: readonly Shadow[],
    readonly log: FaultLog,
    private readonly debug: readonly DebugRecord[],
    checksFloats: boolean,
  ) {
    [this.shadow] = shadows;
    this.#watches = checksFloats ? shadows.map((shadow) => new FloatingPointWatch(shadow)) : [];
  }

  get records(): VertexRecords {
    return this.#records;
  }

  /** The address of the running vertex's record. */
  get record(): number {
    return this.shadow.words[MAILBOX.record / 4];
  }

  /** The running vertex's number in its group. */
  get #vertex(): number {
    return (this.record - this.#records.address) / this.#records.recordBytes;
  }

  get culprit(): Culprit {
    const { group, type } = this.#records;
    const vertex = this.#vertex;
    return { computeSet: this.#computeSet, group, type, vertex, launch: this.#launch, worker: this.#worker };
  }

  beginGroup(computeSet: CompiledComputeSet, records: VertexRecords): void {
    this.#computeSet = computeSet;
    this.#records = records;
    this.shadow = this.shadows[records.image];
    this.#floats = this.#watches[records.image];
    this.site = 0;
  }

  /** A vertex starts. A generated kernel says so only when floats are checked. */
  enter(record: number): void {
    this.shadow.words[MAILBOX.record / 4] = record;
    this.#floats?.enter(this.#records.type, record);
  }

  leave(): void {
    const atComputeSet = (): SourceLocation => this.#computeSetLocation();
    if (this.#races.launched > 0) {
      const fault: Fault = { code: "missing-sync", action: "returns while its workers may still be running" };
      this.log.suspect(fault, this.culprit, 0, () => this.#launchSite?.location ?? atComputeSet())();
      this.sync();
    }
    const fault = this.#floats?.leave(this.#records.type, this.record);
    if (fault) this.log.suspect(fault, this.culprit, 0, atComputeSet)();
  }

  /** A worker starts. A supervisor's has the name of its own type. */
  launch(worker?: string): void {
    if (worker !== undefined) this.#launchSite ??= new CallSite();
    this.#launch = this.#races.launched++;
    this.#worker = worker;
    this.shadow.words[MAILBOX.concurrent / 4] = 1;
  }

  /** A worker that was waiting goes on. */
  resume(launch: number): void {
    this.#launch = launch;
  }

  /** The running worker ends, or waits. */
  join(): void {
    this.#launch = SUPERVISOR;
    this.#worker = undefined;
  }

  launchAll(): void {
    if (this.#races.launched > 0)
      this.report({ code: "workers-busy", action: "calls runAll while a worker may still be running" });
  }

  sync(): void {
    this.join();
    if (this.#races.launched === 0) return;
    for (const { isExplained, confirm, times } of this.#suspicions.values())
      if (!isExplained()) confirm(times);
    if (this.#suspicions.size > 0) this.#suspicions.clear();
    this.#launchSite = undefined;
    this.#races.sync();
    this.shadow.words[MAILBOX.concurrent / 4] = 0;
  }

  /** Judges one access, and returns whether it may be made. */
  access(extent: Extent, kind: number, address: number, bytes: number, align: number): boolean {
    if (bytes === 0) return true;
    const isWrite = (kind & ACCESS.write) !== 0;
    if (!isWithin(extent, address, bytes)) {
      this.#outOfBounds(extent, kind, address);
      return false;
    }
    if (isWrite && extent.isReadOnly) {
      this.report({ code: "input-write", action: "writes", extent, address, reason: "which is an Input" });
      if (!this.tolerates("input-write")) return false;
    }
    if (address % align !== 0) this.misaligned(verbOf(kind), extent, address, align);
    const conflict =
      this.#races.launched > 0 ? this.#races.access(this.#launch, kind, address, bytes) : undefined;
    if (conflict) this.#race(extent, kind, conflict);
    if (extent.field.access === "state" || kind & ACCESS.copy) return true;
    if (isWrite) this.shadow.define(address, bytes);
    else if (!conflict) this.#checkDefined(extent, address, bytes);
    return true;
  }

  /** `access`, for code with real pointers. As when unchecked, an overrun that is tolerated reaches what lies there. */
  pointerAccess(extent: Extent, kind: number, address: number, bytes: number, align: number): boolean {
    if (this.access(extent, kind, address, bytes, align)) return true;
    if (
      isWithin(extent, address, bytes) ||
      !this.tolerates("out-of-bounds") ||
      !this.shadow.covers(address, bytes)
    )
      return false;
    if (kind & ACCESS.write && !(kind & ACCESS.copy)) this.shadow.define(address, bytes);
    return true;
  }

  /** Whether a field of the running vertex is state that has no value. */
  isUnset(field: FieldInfo): boolean {
    return this.#unset.has(this.#records, this.#vertex, field);
  }

  /** Judges a use of a field of state as a whole. For a vector, taking its length or its address is a read. */
  useState(field: FieldInfo, kind: number): void {
    if (!this.isUnset(field)) return;
    if (kind & ACCESS.write) this.#unset.delete(this.#records, this.#vertex, field);
    else
      this.report({
        code: "uninitialised-read",
        action: `reads its field ${show(field.name)}, which holds no value`,
        field,
        remedy: this.#records.type.codelet.language === "wasm" ? UNSET_MEMBER : UNSET_STATE,
      });
  }

  tolerates(code: FindingCode): boolean {
    return this.log.tolerance.allows(code);
  }

  /** A handshake on the code's own memory, which has no other checks. */
  handshake(kind: number, address: number, bytes: number): void {
    this.#races.handshake(this.#launch, kind, address, bytes);
  }

  misaligned(action: string, extent: Extent, address: number, align: number): void {
    const reason = `whose address must be a multiple of ${align} for that, but is ${address % align} past one`;
    this.report({ code: "misaligned", action, extent, address, reason });
  }

  missingRow(list: FieldInfo, row: number, rows: number): void {
    this.report({
      code: "out-of-bounds",
      action: `uses ${list.name}[${row}], but that list has ${rows} rows`,
      field: list,
    });
  }

  indexOutOfRange(index: number, limit: number): void {
    this.report({
      code: "index-out-of-range",
      action: `is given the index ${index}, which must be below ${limit}`,
    });
  }

  /** A value was too large for a half. */
  halfOverflow(value: number): void {
    this.shadow.words[MAILBOX.rounded / 4] |= Number.isFinite(value) ? ROUNDED.finite : ROUNDED.infinite;
  }

  report(fault: Fault): void {
    this.#suspect(fault)();
  }

  #reportUnless(fault: Fault, isExplained: () => boolean): void {
    const confirm = this.#suspect(fault);
    const key = `${fault.code} ${this.site} ${this.#worker} ${fault.extent?.field.index} ${fault.address}`;
    getOrCreate(this.#suspicions, key, () => ({ confirm, isExplained, times: 0 })).times++;
  }

  #suspect(fault: Fault): (times?: number) => void {
    return this.log.suspect(fault, this.culprit, this.site, () => this.#locate());
  }

  /** A library's kernel has no lines, so it is known by the call that added it. */
  #locate(): SourceLocation {
    const { codelet } = this.#records.type;
    if (codelet.language === "typescript") return new CallSite().location;
    return codelet.binary?.sites[this.site - 1] ?? this.#computeSetLocation();
  }

  #computeSetLocation(): SourceLocation {
    return callOf(this.debug, this.#computeSet.debugId).location;
  }

  #outOfBounds(extent: Extent, kind: number, address: number): void {
    const { field, base, begin, end } = extent;
    // A vector that has no value is empty, and the finding for its use says why.
    if (this.isUnset(field) && !this.tolerates("uninitialised-read")) return;
    const [first, last] = [begin, end].map((at) => (at - base) / field.type.size);
    this.report({
      code: "out-of-bounds",
      action: verbOf(kind),
      extent,
      address: address < begin ? address : Math.max(address, end),
      reason: first === 0 ? `but its length is ${last}` : `but its subarray is [${first}, ${last})`,
    });
  }

  #checkDefined(extent: Extent, first: number, bytes: number): void {
    const address = this.shadow.findUndefined(first, bytes);
    if (address < 0) return;
    const remedy = extent.field.access === "output" ? UNWRITTEN_OUTPUT : undefined;
    const fault: Fault = {
      code: "uninitialised-read",
      action: "reads",
      extent,
      address,
      reason: "which holds no value",
      remedy,
    };
    if (this.#launch === SUPERVISOR) this.report(fault);
    else this.#reportUnless(fault, () => this.#races.isWrittenInRace(address));
  }

  #race(extent: Extent, kind: number, { with: other, launch: rival, address }: Conflict): void {
    const worker = describeWorker(rival);
    const reason =
      other === "neighbour"
        ? `while ${worker} writes another part of the same 4-byte word`
        : `which ${worker} ${other}s with no sync between them`;
    const fault = { action: verbOf(kind), extent, address, reason, rival };
    if (this.#launch === SUPERVISOR) this.report({ code: "missing-sync", ...fault });
    else if (other === "neighbour")
      this.#reportUnless({ code: "subword-race", ...fault }, () => this.#races.isContested(address));
    else
      this.report({
        code: other === "write" && kind & ACCESS.write ? "write-race" : "read-write-race",
        ...fault,
      });
  }
}
