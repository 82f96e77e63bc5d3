import type { ComponentChildren, JSX } from "preact";
import { titleOf } from "../../analysis/operation-text.js";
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

/** Opens an operation's row in the table. One that costs nothing has no row, and is only named. */
export function OperationLink({ operation, text }: { operation: Operation; text?: string }): JSX.Element {
  const page = usePage();
  const name = <Name text={text ?? titleOf(operation)} />;
  return page.settings.operation.print(operation) === "" ? (
    name
  ) : (
    <Link to={inOperations(page, operation)}>{name}</Link>
  );
}

/** The same link, with the operation's kind and any `remark` beside it. */
export function OperationName({
  operation,
  remark = "",
}: {
  operation: Operation;
  remark?: string;
}): JSX.Element {
  const badge = [operation.name !== "" && operation.kind, remark].filter(Boolean).join(" · ");
  return (
    <span class="name">
      <OperationLink operation={operation} />
      {badge !== "" && <span class="kind">{badge}</span>}
    </span>
  );
}
