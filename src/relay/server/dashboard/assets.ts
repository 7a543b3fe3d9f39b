import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

/** The part of Bun's bundler that is used. */
declare const Bun:
  | { build(options: object): Promise<{ outputs: { text(): Promise<string> }[] }> }
  | undefined;

const assets = {
  "/": { source: "index.html", type: "text/html", make: read },
  "/dashboard/icon.svg": { source: "icon.svg", type: "image/svg+xml", make: read },
  "/dashboard/page.js": { source: "main.tsx", type: "text/javascript", make: bundle },
  "/dashboard/page.css": { source: "styles/index.css", type: "text/css", make: bundle },
} as const;

/** The page's files by their URL. Each is made when it is first asked for, since the package ships only source. */
export function pageAssets(): { url: string; type: string; content(): Promise<string> }[] {
  return Object.entries(assets).map(([url, { source, type, make }]) => {
    let content: string | undefined;
    const path = fileURLToPath(new URL(`../../../dashboard/${source}`, import.meta.url));
    return {
      url,
      type: `${type}; charset=utf-8`,
      async content() {
        content ??= await make(path);
        return content;
      },
    };
  });
}

function read(path: string): Promise<string> {
  return readFile(path, "utf8");
}

async function bundle(path: string): Promise<string> {
  // Both bundlers pass over a tsconfig.json inside node_modules, so JSX is set up here.
  if (typeof Bun !== "undefined") {
    const jsx = { runtime: "automatic", importSource: "preact", development: false };
    const { outputs } = await Bun.build({ entrypoints: [path], target: "browser", minify: true, jsx });
    return (await outputs[0]?.text()) ?? "";
  }
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [path],
    bundle: true,
    format: "esm",
    minify: true,
    jsx: "automatic",
    jsxImportSource: "preact",
    write: false,
    logLevel: "silent",
  });
  return outputFiles[0]?.text ?? "";
}
