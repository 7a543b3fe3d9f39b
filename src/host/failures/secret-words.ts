/** Prefixes that only keys and ids have. */
const keyPrefix =
  /(?:^|[/=])(?:(?:sk|pk|ak|csk|nvapi|pplx|chatcmpl)[-_]|(?:gsk|hf|gh[opsur]|github_pat|wrk|wrkspc|ses|sess|req|acct|proj|msg|resp)_|org-|ya29\.)\w|(?:^|[/=])(?:AIza|AKIA|ASIA|eyJ)[\w-]{4}/;

/** Prefixes that codes have too: `user_2kT9` is an id, and `user_not_found` is not. */
const wordPrefix =
  /^(?:org|user|usr|acc|account|team|workspace|project|session|request|key|token|tenant|trace)[-_](?=.{4})[\w-]*[A-Z\d]/;

const masked = /\w[*•]{3}|[*•]{3}[\w-]|\w(?:\.{3}|…)\w|(?:^|[^.])(?:\.{3}|…)[a-z]{0,8}\d|[xX]{6}/;
const uuid = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;

function count(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

/** Model names and codes are short words and numbers joined by punctuation. Generated ids are not. */
function looksGenerated(run: string): boolean {
  if (run.length < 10) return false;
  if (/^\d+$/.test(run)) return run.length >= 12;
  if (/^(?:\d+(?:ms|[dhms]))+$/.test(run)) return false;
  if (run.length >= 24 && !/^(?:[A-Z]{0,3}[a-z]{2,14})+$/.test(run.slice(0, 24))) return true;
  if (/\d/.test(run)) return run.length >= 16 || count(run, /\d+/g) >= 2 || /^[\da-f]+$/i.test(run);
  return run.length >= 16 && count(run, /[A-Z]/g) > run.length / 3 && /[a-z]/.test(run);
}

/** Whether a word, with the punctuation inside it, is a key or an id, whole or masked. */
export function isSecretWord(word: string): boolean {
  if ([keyPrefix, wordPrefix, masked, uuid].some((pattern) => pattern.test(word))) return true;
  return word.split(/[^a-z\d]+/i).some(looksGenerated);
}
