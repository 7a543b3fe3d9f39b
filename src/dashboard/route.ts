import { useEffect, useState } from "preact/hooks";

export interface Route {
  section: string;
  id?: string;
}

export function linkTo(section: string, id?: string): string {
  return id === undefined ? `#/${section}` : `#/${section}/${encodeURIComponent(id)}`;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  const [, section, id] = hash.replace(/\?.*/s, "").split("/");
  return { section: section || "home", id: id ? decoded(id) : undefined };
}

/** A value that the address holds, as in `#/home?project=…`, so that it outlasts a reload. Empty if it is not there. */
export function useParameter(name: string): [string, (value: string) => void] {
  const [, setChanges] = useState(0);
  const read = (): URLSearchParams => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
  function write(value: string): void {
    const path = location.hash.replace(/\?.*/s, "") || linkTo("home");
    history.replaceState(null, "", withQuery(path, { ...Object.fromEntries(read()), [name]: value }));
    setChanges((changes) => changes + 1);
  }
  return [read().get(name) ?? "", write];
}

/** Leaves out what is empty. */
export function withQuery(path: string, values: Record<string, string | number | undefined>): string {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

function decoded(id: string): string {
  try {
    return decodeURIComponent(id);
  } catch {
    return id;
  }
}
