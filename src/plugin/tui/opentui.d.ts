// OpenCode supplies these modules to a TUI plugin. They are large, so the little that is used is declared here.

declare module "solid-js" {
  export function createSignal<Value>(value: Value): [() => Value, (value: Value) => void];
  export function createEffect(effect: () => void): void;
  export function onCleanup(cleanup: () => void): void;
}

declare module "@opentui/solid" {
  export namespace JSX {
    type Element = unknown;
  }
  export interface SolidPlugin<Slots, Context> {
    order?: number;
    slots: { [Name in keyof Slots]?: (context: Context, props: Slots[Name]) => JSX.Element };
  }
}

declare module "@opentui/solid/jsx-runtime" {
  interface Elements {
    box: { visible?: boolean; flexDirection?: "row"; gap?: number; onMouseUp?: () => void };
    text: { fg?: unknown; flexGrow?: number; flexShrink?: number };
    b: object;
  }
  export function jsx<Tag extends keyof Elements>(
    tag: Tag,
    props: Elements[Tag] & { children: unknown },
  ): unknown;
}
