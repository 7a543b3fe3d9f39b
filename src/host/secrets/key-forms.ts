// Each form starts at a fixed prefix or is bounded, so that the time stays linear in the text.

/** Keys that their issuers give a recognisable form. None of these matches a hash, a UUID or ordinary code. */
const prefixedKeys = [
  // OpenAI, Anthropic, OpenRouter and others. The digit or capital spares names such as `sk-loading-spinner-large`.
  String.raw`sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}`,
  // Stripe
  String.raw`(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{16,}`,
  // GitHub and GitLab
  String.raw`gh[opsur]_[A-Za-z\d]{20,}`,
  String.raw`github_pat_\w{20,}`,
  String.raw`gl(?:pat|rt|dt|ptt|cbt)-[\w-]{20,}`,
  // AWS and Google
  String.raw`(?:AKIA|ASIA)[A-Z\d]{16}`,
  String.raw`AIza[\w-]{30,}`,
  String.raw`(?:ya29\.|GOCSPX-)[\w-]{20,}`,
  // Slack
  String.raw`(?:xox[abeprs]|xapp)-[A-Za-z\d-]{10,}`,
  String.raw`(?<=hooks\.slack\.com/services/)[\w/]{20,}`,
  // npm, PyPI and Docker Hub
  String.raw`npm_[A-Za-z\d]{30,}`,
  String.raw`(?:pypi-AgE|dckr_pat_)[\w-]{20,}`,
  // Hugging Face, Groq, Replicate, xAI, Perplexity, NVIDIA, DigitalOcean, Shopify and Linear
  String.raw`(?:hf_|gsk_|r8_|xai-|pplx-|do[opr]_v1_|shpat_|lin_api_)[A-Za-z\d]{30,}`,
  String.raw`(?:nvapi-|hvs\.)[\w-]{30,}`,
  // SendGrid
  String.raw`SG\.[\w-]{16,64}\.[\w-]{16,}`,
  // A JSON Web Token
  String.raw`eyJ[\w-]{8,4096}\.eyJ[\w-]{8,8192}\.[\w-]*`,
];

/** The first group is what stays of a match, and the rest of it is the secret. */
export const keyForms: readonly RegExp[] = [
  // In JSON, a key at the start of a line follows the two characters `\n`.
  new RegExp(String.raw`(^|[^A-Za-z\d]|\\[nrt])(?:${prefixedKeys.join("|")})`, "g"),
  // The lines of a private key, which may be quoted, in a diff, escaped in JSON, or cut off before their end.
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)(?:(?:[\s>-]|\\[nr]){0,40}(?:[A-Za-z\d+/=]{16,}|[A-Za-z\d+/]{1,15}=+|(?:Proc-Type|DEK-Info): [\w,-]+)){1,400}/g,
  // postgres://user:password@host, but not a placeholder such as `${password}`.
  /(:\/\/[^\s/:@"'\\]{0,200}:)(?![$<{%])[^\s/@"'\\]{1,500}(?=@)/g,
  /(\bAuthorization\\?["']?\s?[:=]\s?\\?["']?(?:Bearer|Basic|Token) )[\w.~+/=-]{16,}/gi,
];
