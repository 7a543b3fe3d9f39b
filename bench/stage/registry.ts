import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { Scope } from "./scope.ts";
import { writeFiles } from "./write-files.ts";

const PACKAGES = 400;
const FILES_EACH = 30;
/** The first of every ten is a direct dependency, and needs the other nine. */
const GROUP = 10;

export interface Registry {
  readonly url: string;
  /** For a project's `package.json`. */
  readonly dependencies: Record<string, string>;
  /** How often the packages have been installed, in any directory. */
  installs(): number;
}

/** An npm registry on loopback with 400 generated packages: 12,000 files and 50 MB. */
export async function startRegistry(scope: Scope, folder: string): Promise<Registry> {
  const answers = new Map<string, string | Buffer>();
  let installs = 0;
  const server = createServer(({ url = "" }, response) => {
    if (url === "/installed") installs += 1;
    response.writeHead(answers.has(url) ? 200 : 404).end(answers.get(url));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  scope.defer(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const dependencies: Record<string, string> = {};
  for (let number = 0; number < PACKAGES; number++) {
    const name = `part-${number}`;
    const needed =
      number % GROUP === 0 ? Array.from({ length: GROUP - 1 }, (_, at) => `part-${number + at + 1}`) : [];
    const manifest = {
      name,
      version: "1.0.0",
      dependencies: Object.fromEntries(needed.map((each) => [each, "1.0.0"])),
      // npm serves a second install from its own cache, so a package reports each one.
      ...(number === 0 && { scripts: { postinstall: `node -e "fetch('${url}/installed')"` } }),
    };
    const tarball = pack(join(folder, name), manifest, needed);
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const version = { ...manifest, dist: { tarball: `${url}/${name}.tgz`, integrity } };
    answers.set(`/${name}.tgz`, tarball);
    answers.set(
      `/${name}`,
      JSON.stringify({ name, "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
    );
    if (needed.length > 0) dependencies[name] = "1.0.0";
  }
  return { url, dependencies, installs: () => installs };
}

function pack(folder: string, manifest: { name: string }, needed: readonly string[]): Buffer {
  const modules = Array.from({ length: FILES_EACH - 2 }, (_, at) => `lib/${at % 4}/module-${at}.js`);
  const source = (path: string): string => `exports.value = 1; // ${manifest.name}/${path}\n`.repeat(80);
  const required = [...needed, ...modules.slice(0, 2).map((path) => `./${path}`)];
  writeFiles(join(folder, "package"), {
    "package.json": JSON.stringify(manifest),
    "index.js": `exports.value = ${required.map((each) => `require("${each}").value`).join(" + ")};\n`,
    ...Object.fromEntries(modules.map((path) => [path, source(path)])),
  });
  return execFileSync("tar", ["-cz", "package"], { cwd: folder });
}
