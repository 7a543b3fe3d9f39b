import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { marked, type Token } from "marked";
import { expect, test } from "vitest";

const root = fileURLToPath(new URL("..", import.meta.url));
const guides = readdirSync(join(root, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => join("docs", name));

function tokensOf(page: string): Token[] {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(join(root, page), "utf8")), (token) => void tokens.push(token));
  return tokens;
}

/** GitHub makes an anchor of a heading by dropping its punctuation and joining its words. */
const anchorOf = (heading: string) =>
  heading
    .toLowerCase()
    .replace(/[^\w\- ]/g, "")
    .replaceAll(" ", "-");

const pages = new Map(
  ["README.md", "CHANGELOG.md", ...guides].map((page) => {
    const tokens = tokensOf(page);
    const anchors = tokens.flatMap((token) => (token.type === "heading" ? anchorOf(token.text) : []));
    const links = tokens
      .flatMap((token) => (token.type === "link" || token.type === "image" ? token.href : []))
      .filter((href) => !URL.canParse(href))
      .map((href) => {
        const [file, anchor] = href.split("#");
        return { page, href, target: file ? join(dirname(page), file) : page, anchor };
      });
    return [page, { anchors, links }];
  }),
);

test("every link in the manual leads to a file, and to a heading that it has", () => {
  const broken = [...pages.values()]
    .flatMap(({ links }) => links)
    .filter(({ target, anchor }) =>
      anchor ? !pages.get(target)?.anchors.includes(anchor) : !existsSync(join(root, target)),
    );

  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test("the README links to every page", () => {
  const linked = pages.get("README.md").links.map(({ target }) => target);

  expect(guides.filter((page) => !linked.includes(page))).toEqual([]);
});
