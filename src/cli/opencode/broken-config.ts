import { RelayError } from "../../contract/errors.ts";

/** `advice` must not quote the file: a config may hold keys, and this message may end up in a CI log. */
export function brokenConfig(file: string | undefined, advice: string): RelayError {
  const place = file ? ` in ${file}` : "";
  return new RelayError("INVALID_SETTINGS", `OpenCode cannot load its config${place}. ${advice}`);
}
