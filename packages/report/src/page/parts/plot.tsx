import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** A place in a plot, with its sides at 0 and 1 and `y` counted from the top. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** What a plot draws on, in CSS pixels. */
export interface Surface {
  readonly context: CanvasRenderingContext2D;
  readonly width: number;
  readonly height: number;
  /** The theme's colour of that name. */
  colour(name: string): string;
}

/** A label, at a fraction of the way from the left or from the top. */
export interface Tick {
  readonly at: number;
  readonly label: string;
}

interface Props {
  readonly label: string;
  /** In pixels, or as a ratio to the width. */
  readonly size: { height: string } | { aspectRatio: string };
  readonly xTicks?: readonly Tick[];
  readonly yTicks?: readonly Tick[];
  draw(surface: Surface): void;
  describe?(point: Point): ComponentChildren;
  onPick?(point: Point): void;
  onDrag?(by: Point): void;
  onZoom?(at: Point, factor: number, vertical: boolean): void;
  /** By `KeyboardEvent.key`. */
  readonly keys?: Readonly<Record<string, () => void>>;
}

const DRAG_PIXELS = 4;

/** About `count` ticks from `low` to `high`, at round multiples of 10, or at powers of 2. */
export function ticks(
  low: number,
  high: number,
  count: number,
  format: (value: number) => string,
  base: 2 | 10 = 10,
): Tick[] {
  const rough = Math.max(1, (high - low) / count);
  const power = base ** Math.floor(Math.log(rough) / Math.log(base));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
  const result: Tick[] = [];
  for (let i = Math.ceil(low / step); i * step <= high && result.length <= count; i++)
    result.push({ at: (i * step - low) / (high - low || 1), label: format(i * step) });
  return result;
}

/** For an axis that rises from the bottom. */
export function upward(axis: readonly Tick[]): Tick[] {
  return axis.map(({ at, label }) => ({ at: 1 - at, label }));
}

function paint(canvas: HTMLCanvasElement, draw: Props["draw"]): void {
  const { width, height } = canvas.getBoundingClientRect();
  if (width < 1 || height < 1) return;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  const style = getComputedStyle(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${style.fontFamily}`;
  context.textBaseline = "middle";
  draw({ context, width, height, colour: (name) => style.getPropertyValue(`--${name}`) });
}

/** A canvas with axes, a tooltip, and handlers for the pointer and the keyboard. */
export function Plot({
  label,
  size,
  xTicks,
  yTicks,
  draw,
  describe,
  onPick,
  onDrag,
  onZoom,
  keys,
}: Props): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const press = useRef<{ x: number; y: number; moved: boolean }>();
  const [hover, setHover] = useState<Point>();
  useLayoutEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    // It calls back once at the start, before the frame is shown.
    const observer = new ResizeObserver(() => paint(element, draw));
    observer.observe(element);
    return () => observer.disconnect();
  }, [draw]);

  const box = (): DOMRect => (canvas.current as HTMLCanvasElement).getBoundingClientRect();
  const pointOf = ({ clientX, clientY }: MouseEvent): Point => {
    const { left, top, width, height } = box();
    const within = (fraction: number): number => Math.max(0, Math.min(1 - 1e-9, fraction));
    return { x: within((clientX - left) / width), y: within((clientY - top) / height) };
  };
  const onPointerMove = (event: PointerEvent): void => {
    const from = event.buttons > 0 ? press.current : undefined;
    const { clientX: x, clientY: y } = event;
    setHover(from ? undefined : pointOf(event));
    if (!from || !onDrag || (!from.moved && Math.hypot(x - from.x, y - from.y) < DRAG_PIXELS)) return;
    onDrag({ x: (x - from.x) / box().width, y: (y - from.y) / box().height });
    press.current = { x, y, moved: true };
  };
  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    onZoom?.(pointOf(event), Math.exp((event.deltaY || event.deltaX) / 400), event.shiftKey);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys?.[event.key];
    if (action) event.preventDefault();
    action?.();
  };
  const tip = hover && describe?.(hover);
  const percent = (fraction: number): string => `${100 * fraction}%`;

  return (
    <div class={`plot ${xTicks ? "has-x" : ""} ${yTicks ? "has-y" : ""}`}>
      <div class="area" style={size}>
        {yTicks?.map(({ at, label }) => (
          <span key={at} class="y-tick" style={{ top: percent(at) }} data-label={label} />
        ))}
        {xTicks?.map(({ at, label }) => (
          <span key={at} class="x-tick" style={{ left: percent(at) }} data-label={label} />
        ))}
        <canvas
          ref={canvas}
          aria-label={label}
          tabIndex={keys ? 0 : undefined}
          class={onPick ? "pickable" : ""}
          onPointerDown={({ clientX: x, clientY: y }) => {
            press.current = { x, y, moved: false };
          }}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setHover(undefined)}
          onClick={(event) => press.current?.moved || onPick?.(pointOf(event))}
          onWheel={onZoom && onWheel}
          onKeyDown={onKeyDown}
        />
        {hover && tip && (
          <div
            class={`tip ${hover.x > 0.6 ? "leftward" : ""}`}
            style={{ left: percent(hover.x), top: percent(hover.y) }}
          >
            {tip}
          </div>
        )}
      </div>
    </div>
  );
}

/** Fills a column for each value, from the bottom. Where columns are thinner than a pixel, the tallest shows. */
export function drawColumns(
  { context, width, height }: Surface,
  values: ArrayLike<number>,
  top: number,
  colourOf: (value: number) => string,
): void {
  const columns = Math.min(values.length, Math.floor(width));
  for (let column = 0; column < columns; column++) {
    let value = 0;
    const [first, end] = [column, column + 1].map((edge) => Math.floor((edge * values.length) / columns));
    for (let i = first; i < end; i++) value = Math.max(value, values[i]);
    const [left, right] = [column, column + 1].map((edge) => Math.round((edge * width) / columns));
    context.fillStyle = colourOf(value);
    context.fillRect(left, height, right - left - (right - left > 8 ? 1 : 0), (-height * value) / top);
  }
}
