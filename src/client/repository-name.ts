import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseRemoteUrl } from "./remote-url.ts";

/**
 * One name for all the URLs of a repository, such as `github.com/acme/shop`, so that an SSH URL on one machine
 * matches an HTTPS URL on another. It holds no user or password. A relative path starts at `folder`.
 */
export function repositoryName(url: string, folder: string): string {
  const hosted = parseRemoteUrl(url);
  const name = hosted ? `${hosted.hostname}/${hosted.pathname}`.toLowerCase() : localPath(url, folder);
  return name.replace(/\/+/g, "/").replace(/\/?(\.git)?\/?$/, "");
}

/** The URL as git takes it from any folder. */
export function absoluteUrl(url: string, folder: string): string {
  return parseRemoteUrl(url) ? url : localPath(url, folder);
}

function localPath(url: string, folder: string): string {
  const path = resolve(folder, url.startsWith("file://") ? fileURLToPath(url) : url);
  return existsSync(path) ? realpathSync.native(path) : path;
}
