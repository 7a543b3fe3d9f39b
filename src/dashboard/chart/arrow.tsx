import type { VNode } from "preact";

const CORNER = 7;
const HEAD = 6;

type Point = [x: number, y: number];

/** A line through the points, with rounded corners and a head at the last. */
export function ArrowLine({
  points,
  kind,
  isTaken,
}: {
  points: Point[];
  kind: string;
  isTaken?: boolean;
}): VNode {
  const [tip = [0, 0], before = tip] = points.toReversed();
  const angle = (Math.atan2(tip[1] - before[1], tip[0] - before[0]) * 180) / Math.PI;
  const steps = points.map((point, index) => {
    const [previous, next] = [points[index - 1], points[index + 1]];
    if (!previous) return `M${point}`;
    if (!next) return `L${towards(point, previous, HEAD)}`;
    return `L${towards(point, previous, CORNER)} Q${point} ${towards(point, next, CORNER)}`;
  });
  return (
    <g class="arrow" data-kind={kind} data-taken={isTaken}>
      <path d={steps.join(" ")} />
      <polygon points={`0,0 ${-HEAD},-3.5 ${-HEAD},3.5`} transform={`translate(${tip}) rotate(${angle})`} />
    </g>
  );
}

function towards([x, y]: Point, [toX, toY]: Point, distance: number): Point {
  const share = Math.min(0.5, distance / (Math.hypot(toX - x, toY - y) || 1));
  return [x + (toX - x) * share, y + (toY - y) * share];
}
