import type { Link, Shape } from "./shape.ts";

/** Where a detour runs beside the line. */
export interface Route extends Link {
  /** From 0, which is nearest to the line. */
  track: number;
  /** Where it leaves and arrives, each as a share of that stop's side. */
  start: number;
  end: number;
  isBack: boolean;
}

/** Detours to the same stop share a track and an arrowhead. Shorter ones lie further in, so that few cross. */
export function routesOf({ stops, detours }: Shape): Route[] {
  const place = (path: string): number => stops.findIndex((stop) => stop.path === path);
  const isBack = ({ from, to }: Link): boolean => place(to) <= place(from);

  const bundles = [...new Set(detours.map(({ to }) => to))].map((to) => {
    const places = [to, ...detours.flatMap((each) => (each.to === to ? each.from : []))].map(place);
    return { to, first: Math.min(...places), last: Math.max(...places), track: -1 };
  });
  for (const bundle of bundles.toSorted((a, b) => a.last - a.first - (b.last - b.first))) {
    const beside = bundles.filter(({ first, last }) => first <= bundle.last && bundle.first <= last);
    bundle.track = Math.max(...beside.map(({ track }) => track)) + 1;
  }
  const trackOf = ({ to }: Link): number => bundles.find((bundle) => bundle.to === to)?.track ?? 0;

  /** Along a stop's side lie the detours that go back, the one arrival, and the detours that go ahead. */
  function portOf(stop: string, port: Link | "arrival"): number {
    const leaving = detours.filter(({ from }) => from === stop).sort((a, b) => trackOf(a) - trackOf(b));
    const ports = [
      ...leaving.filter(isBack),
      ...(detours.some(({ to }) => to === stop) ? ["arrival"] : []),
      ...leaving.filter((link) => !isBack(link)).reverse(),
    ];
    return (ports.indexOf(port) + 0.5) / ports.length;
  }

  return detours.map((link) => ({
    ...link,
    track: trackOf(link),
    start: portOf(link.from, link),
    end: portOf(link.to, "arrival"),
    isBack: isBack(link),
  }));
}
