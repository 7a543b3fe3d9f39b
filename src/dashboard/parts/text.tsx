import { type ComponentChildren, Fragment, type VNode } from "preact";
import { inLocalTime } from "../format.ts";

/** The relay's own sentences: `code` in backticks, and foreign text in quoted lines, which stays as it is. */
export function Prose({ text }: { text: string }): VNode {
  const blocks = text.split(/((?:^>.*(?:\n|$))+)/m);
  return (
    <div class="prose">
      {blocks.map((block, index) =>
        index % 2 === 1 ? (
          <blockquote key={index}>{block.replace(/^> ?/gm, "").trimEnd()}</blockquote>
        ) : (
          block.trim() && <p key={index}>{withCode(inLocalTime(block.trim()))}</p>
        ),
      )}
    </div>
  );
}

function withCode(text: string): (string | VNode)[] {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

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
