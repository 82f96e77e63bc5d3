/** Names that differ do so at either end, so one that is too long for its place loses its middle. */
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** The longest form of `text` that `fits`. */
export function cutInMiddle(text: string, fits: (text: string) => boolean): string {
  if (fits(text)) return text;
  const characters = [...text];
  const keeping = (count: number): string =>
    `${characters.slice(0, count >> 1).join("")}…${characters.slice(characters.length - count + (count >> 1)).join("")}`;
  let [low, high] = [0, characters.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (fits(keeping(middle))) low = middle;
    else high = middle - 1;
  }
  return keeping(low);
}

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

function cutOf(element: Element): string | undefined {
  const range = document.createRange();
  range.selectNodeContents(element);
  const [needed, room] = [range, element].map((box) => box.getBoundingClientRect().width);
  if (needed <= room + 0.5) return undefined;
  const { fontWeight, fontSize, fontFamily } = getComputedStyle(element);
  ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
  const text = element.textContent ?? "";
  // A canvas lacks the page's tabular figures, so its widths are a little out.
  const scale = needed / ruler.measureText(text).width;
  return cutInMiddle(text, (form) => scale * ruler.measureText(form).width <= room - 2);
}

const observer = new ResizeObserver((entries) => {
  // Reading every width before changing anything costs one layout.
  for (const [element, cut] of entries.map(({ target }) => [target, cutOf(target)] as const))
    cut === undefined ? element.removeAttribute("data-cut") : element.setAttribute("data-cut", cut);
});

/** The short form is only painted over the name, which stays whole for copying, finding and screen readers. */
export function Name({ text }: { text: string }): JSX.Element {
  const span = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const element = span.current as HTMLSpanElement;
    observer.observe(element);
    return () => observer.unobserve(element);
  }, [text]);
  return (
    <span ref={span} class="text" title={text}>
      {text}
    </span>
  );
}
