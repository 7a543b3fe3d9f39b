/** The address of a git remote, with `user@host:path` read as SSH. Undefined for a path on this machine. */
export function parseRemoteUrl(address: string): URL | undefined {
  const url = URL.parse(
    address.includes("://") ? address : address.replace(/^([^/\\:]{2,}):\/?/, "ssh://$1/"),
  );
  return url?.hostname && url.protocol !== "file:" ? url : undefined;
}
