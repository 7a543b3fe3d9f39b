/** Why GitHub's command may not run with these arguments, as a clause. It acts with the user's stored login. */
export function whyGhIsDenied(args: readonly string[]): string | undefined {
  const follows = (group: string, actions: RegExp): boolean =>
    args.includes(group) && args.slice(args.indexOf(group) + 1).some((arg) => actions.test(arg));
  if (follows("auth", /^(token|git-credential|-t|--show-token)$/)) return "it prints the user's token";
  return follows("pr", /^(create|new|merge)$/) ? "a worker never opens or merges a pull request" : undefined;
}
