import { type ComponentChildren, Fragment, type VNode } from "preact";

/** Names beside their values. A name without a value is left out. */
export function Pairs({ of }: { of: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="pairs">
      {Object.entries(of)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
