import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const SCP_LIKE = /^(?:[^@/]+@)?([^:/\\]{2,}):(.+)$/;

/**
 * One name for all the URLs of a repository, such as `github.com/acme/shop`, so that SSH on one machine meets HTTPS
 * on another. It holds no user or password. A path is taken from `folder`.
 */
export function repositoryName(url: string, folder: string): string {
  const hosted = hostAndPath(url);
  const name = hosted ? hosted.join("/").toLowerCase() : localPath(url, folder);
  return name.replace(/\/+/g, "/").replace(/\/?(\.git)?\/?$/, "");
}

/** The URL as git takes it from any folder. */
export function absoluteUrl(url: string, folder: string): string {
  return hostAndPath(url) ? url : localPath(url, folder);
}

function hostAndPath(url: string): [string, string] | undefined {
  if (url.startsWith("file://")) return undefined;
  if (url.includes("://") && URL.canParse(url)) return [new URL(url).hostname, new URL(url).pathname];
  const [, host, path] = SCP_LIKE.exec(url) ?? [];
  return host && path ? [host, path] : undefined;
}

function localPath(url: string, folder: string): string {
  const path = resolve(folder, url.startsWith("file://") ? fileURLToPath(url) : url);
  return existsSync(path) ? realpathSync.native(path) : path;
}
