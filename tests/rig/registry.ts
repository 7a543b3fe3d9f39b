import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import { basename, dirname, join } from "node:path";

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

/**
 * An npm registry on loopback, with the packages that are installed in a checkout. Those that only its
 * development needs are left out, so an install that depends on one fails.
 */
export async function startRegistry(checkout: string) {
  const packages = Object.entries(readJson(checkout, "package-lock.json").packages)
    .filter(([path, { dev }]) => path !== "" && !dev && existsSync(join(checkout, path)))
    .map(([path]) => ({ folder: join(checkout, path), manifest: readJson(checkout, path, "package.json") }));

  function packumentOf(name: string) {
    const versions = packages.flatMap(({ manifest }, index) =>
      manifest.name === name
        ? [[manifest.version, { ...manifest, dist: { tarball: `${url}-/${index}.tgz` } }]]
        : [],
    );
    return versions.length > 0
      ? { name, "dist-tags": {}, versions: Object.fromEntries(versions) }
      : undefined;
  }

  const server = createServer((request, response) => {
    const path = decodeURIComponent(request.url.slice(1));
    const wanted = packages[/^-\/(\d+)\.tgz$/.exec(path)?.[1]];
    if (wanted) return sendTarball(wanted.folder, response);
    const packument = packumentOf(path);
    response.writeHead(packument ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(packument ?? { error: "Not found" }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/`;

  return {
    url,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** npm takes a tarball that is not compressed, whatever its top folder is called. */
function sendTarball(folder: string, response: ServerResponse) {
  const name = basename(folder);
  const args = ["-cf", "-", `--exclude=${name}/node_modules`, name];
  spawn("tar", args, { cwd: dirname(folder), stdio: ["ignore", "pipe", "inherit"] }).stdout.pipe(response);
}
