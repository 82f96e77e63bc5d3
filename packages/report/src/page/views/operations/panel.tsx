import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const GAP = 12;

function chosenRow(): HTMLElement | null {
  return document.querySelector("tr.chosen button");
}

interface Props {
  /** What the panel is about. The table's chosen row is brought into sight whenever this changes. */
  readonly subject: unknown;
  onClose(): void;
  /** Given the way to close the panel. */
  children(close: () => void): ComponentChildren;
}

/** Floats over the foot of a table, and keeps the chosen row and the focus from going under it. Escape closes it. */
export function Panel({ subject, onClose, children }: Props): JSX.Element {
  const aside = useRef<HTMLElement>(null);
  const close = (): void => {
    if (aside.current?.contains(document.activeElement)) chosenRow()?.focus();
    onClose();
  };
  const uncover = (element: Element | null): void => {
    const panel = aside.current as HTMLElement;
    if (!element || panel.contains(element)) return;
    element.scrollIntoView({ block: "nearest" });
    const covered = element.getBoundingClientRect().bottom + GAP - panel.getBoundingClientRect().top;
    if (covered > 0) scrollBy(0, covered);
  };
  useLayoutEffect(() => {
    aside.current?.scrollTo(0, 0);
    uncover(chosenRow());
  }, [subject]);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== "Escape") return;
      // A search box would also lose its text.
      event.preventDefault();
      close();
    };
    // Scrolling at the start of a click would move its target from under the pointer.
    const onFocus = (): void => uncover(document.querySelector(":focus-visible"));
    document.addEventListener("keydown", onKeyDown, listening);
    document.addEventListener("focusin", onFocus, listening);
    return () => listening.abort();
  });
  // Firefox would make the panel itself a stop for the Tab key, since it scrolls.
  return (
    <aside ref={aside} aria-label="Details" tabIndex={-1}>
      {children(close)}
    </aside>
  );
}
