import type { Environment } from "../../contract/home.ts";

const forgeToken = /^((GH|GITHUB)_(ENTERPRISE_)?|GITEA_)TOKEN$/i;

export function withoutForgeTokens(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !forgeToken.test(name)));
}
