/** The page's whole state is its address after the `#`: a view, and settings as in a query string. */

export interface Address {
  readonly view: string;
  readonly settings: URLSearchParams;
  /** After a link is followed, selects the element that takes the focus. */
  readonly focus?: string;
}

/** A setting's key and its new text. Undefined removes the setting. */
export type Change = readonly [key: string, text: string | undefined];

/** Where a link leads. Settings that a place does not change are kept. */
export interface Place {
  readonly view: string;
  readonly changes?: readonly Change[];
  readonly focus?: string;
}

/**
 * Browsers refuse a page that writes its history too often: Safari's limit, the lowest, is 100 times in 10 seconds.
 * Writes therefore spend credit, which comes back with time. The last of the credit is kept for new entries, and
 * some before that for the state in which typing or dragging pauses.
 */
const CREDIT = { most: 70, keptForPauses: 20, keptForEntries: 8, millisecondsForOne: 400 };
const PAUSE_MS = 150;

let current = read();
let notify: (address: Address) => void = () => {};
let credit = CREDIT.most;
let isRefilling = false;
let pause: ReturnType<typeof setTimeout> | undefined;
/** How `current` is still to be written to the history. */
let unwritten: "pushState" | "replaceState" | undefined;

function read(): Address {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, settings: new URLSearchParams(query.join("?")) };
}

function format({ view, settings }: Address): string {
  const query = String(settings).replace(/%(2F|2C|3A|7E)/g, decodeURIComponent);
  return query === "" ? `#${view}` : `#${view}?${query}`;
}

function changed(view: string, changes: readonly Change[] = []): Address {
  const settings = new URLSearchParams(current.settings);
  for (const [key, text] of changes) text === undefined ? settings.delete(key) : settings.set(key, text);
  return { view, settings };
}

function write(creditToLeave = unwritten === "pushState" ? 0 : CREDIT.keptForEntries): void {
  if (unwritten && credit > creditToLeave) {
    history[unwritten](null, "", location.href.split("#")[0] + format(current));
    unwritten = undefined;
    credit--;
  }
  if (credit === CREDIT.most || isRefilling) return;
  isRefilling = true;
  setTimeout(() => {
    isRefilling = false;
    credit++;
    write();
  }, CREDIT.millisecondsForOne);
}

export function currentAddress(): Address {
  return current;
}

/** Calls `listener` with each new address, whether the page or the browser made it. */
export function watchAddress(listener: (address: Address) => void): void {
  notify = listener;
  addEventListener("popstate", () => {
    unwritten = undefined;
    current = read();
    notify(current);
  });
}

export function hrefOf({ view, changes }: Place): string {
  return format(changed(view, changes));
}

/** Changes settings, with no new entry in the history. */
export function update(...changes: Change[]): void {
  current = changed(current.view, changes);
  unwritten ??= "replaceState";
  write(CREDIT.keptForPauses);
  clearTimeout(pause);
  pause = setTimeout(() => write(), PAUSE_MS);
  notify(current);
}

/** Goes to a place, from which Back returns. */
export function go({ view, changes, focus }: Place): void {
  // The entry that is being left must be up to date.
  write(1);
  const next = { ...changed(view, changes), focus };
  if (format(next) !== format(current)) unwritten = "pushState";
  current = next;
  write();
  scrollTo(0, 0);
  notify(current);
}
