import type { ComponentChildren, JSX } from "preact";
import type { Operation } from "../../analysis/operations.js";
import { go, hrefOf, type Place } from "../state/address.js";
import { inOperations } from "../state/places.js";
import { usePage } from "../state/report.js";
import { Name } from "./name.js";

interface Props {
  readonly to: Place;
  readonly look?: "link" | "button";
  readonly children: ComponentChildren;
}

export function Link({ to, look = "link", children }: Props): JSX.Element {
  const onClick = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(to);
  };
  return (
    <a class={look} href={hrefOf(to)} onClick={onClick}>
      {children}
    </a>
  );
}

/** A link to another view, if that view has something to show. */
export function ShowIn({ place }: { place: Place | undefined }): JSX.Element | null {
  if (!place) return null;
  return (
    <Link to={place} look="button">
      <span class="wide-only">Show in </span>
      {place.view[0].toUpperCase() + place.view.slice(1)}
    </Link>
  );
}

/** Opens an operation's row in the table. */
export function OperationLink({ operation, text }: { operation: Operation; text?: string }): JSX.Element {
  return (
    <Link to={inOperations(usePage(), operation)}>
      <Name text={text ?? (operation.name || operation.kind)} />
    </Link>
  );
}
