import type { FailureKind } from "../../contract/failures.ts";

export interface Wording {
  kind: FailureKind;
  pattern: RegExp;
  /** A message that this rule, and no earlier one, matches. */
  sample: string;
  /**
   * `overrides`: the provider's code for this error is known to mislead.
   * `firm`: holds however long the wait is.
   * `limit`: some limit was hit, and a stated wait says better which.
   * `hint`: counts only when no code says more.
   */
  strength: "overrides" | "firm" | "limit" | "hint";
}

function rules(kind: FailureKind, strength: Wording["strength"], ...list: [RegExp, string][]): Wording[] {
  return list.map(([pattern, sample]) => ({ kind, strength, pattern, sample }));
}

/** The first match wins, so a cause stands above the advice that comes with it ("add credits", "shorten the prompt"). */
export const wordings: Wording[] = [
  ...rules(
    "billing",
    "overrides",
    // Gemini names a wait, but an allowance of nothing never refills.
    [/quota exceeded.{0,200}\blimit: 0(?![\d.,]\d)\b/is, "Quota exceeded for metric: requests, limit: 0"],
    [/free allocated quota|free tier .{0,30}exhausted/i, "The free tier of this model is exhausted"],
  ),
  // Alibaba sends `insufficient_quota` for its plan windows and its per-minute throttle alike.
  ...rules("quota_limited", "overrides", [
    /(?:hour|week|month) allocated quota/i,
    "week allocated quota exceeded",
  ]),
  ...rules("rate_limited", "overrides", [
    /#token-limit|allocated quota exceeded/i,
    "Allocated quota exceeded",
  ]),

  ...rules(
    "quota_limited",
    "firm",
    [/usage[ _]?limit|free usage exceeded/i, "You have hit your weekly usage limit"],
    [/使用上限|限额将在|(?:今日|当日|每日|每周|每月).{0,12}(?:上限|限额|用完)/, "已达到本周的使用上限"],
  ),
  ...rules(
    "billing",
    "firm",
    [
      /insufficient[ _](?:account )?(?:balance|credits?|funds)|balance is (?:too low|insufficient)/i,
      "Insufficient credits",
    ],
    [
      /(?:out of|no|more|enough|all available|have any) credits|can only afford/i,
      "This call needs more credits",
    ],
    [/credits? (?:\w+ ){0,2}(?:depleted|exhausted)|out of extra usage/i, "Prepaid credits are depleted"],
    [
      /spend(?:ing)? (?:limit|cap)|budget (?:has been )?exceeded|key limit exceeded/i,
      "The spending cap was reached",
    ],
    [/prompt tokens limit exceeded/i, "Prompt tokens limit exceeded: 9000 > 4000"],
    [
      /payment (?:is )?(?:required|past due|overdue)|no payment method|good standing|arrear/i,
      "Payment is past due",
    ],
    [/billing (?:\w+ ){0,3}(?:disabled|enabled|active|limit)|enable billing/i, "Billing is not enabled"],
    [
      /(?:subscription|plan|package|trial) (?:has )?(?:expired|ended)|requires an? (?:\w+ )?subscription/i,
      "Your plan has expired",
    ],
    [/余额不足|欠费|请充值|套餐已到期/, "账户余额不足"],
  ),
  // No wait helps a request that is larger than the whole allowance, but a shorter one passes.
  ...rules("context_overflow", "firm", [
    /request too large for/i,
    "Request too large for m1 on tokens per minute",
  ]),
  ...rules(
    "quota_limited",
    "limit",
    [/\bper[ _-]?(?:day|week|month)\b|\b(?:TPD|RPD)\b/i, "Too many tokens per day"],
    [
      /(?:daily|weekly|monthly|hourly|\d[ -]hour|session)[ /](?:\w+ ){0,2}(?:limit|quota|allowance)/i,
      "Monthly limit exhausted",
    ],
    [/hit your limit|exhausted your (?:\w+ )?(?:capacity|quota)|premium requests?/i, "You've hit your limit"],
  ),
  ...rules(
    "rate_limited",
    "limit",
    [/per[ _-]?(?:min(?:ute)?|second)(?![a-z])|\b(?:TPM|RPM|QPS)\b/i, "Over 50 requests per minute"],
    [/too many tokens, please wait/i, "Too many tokens, please wait a moment"],
  ),
  ...rules(
    "context_overflow",
    "firm",
    [
      /(?:prompt|input|conversation)(?: is| was)? too (?:long|large)|too large (?:for model|to compact)/i,
      "Input is too long",
    ],
    [/max(?:imum)? (?:context|prompt) (?:length|size|window)/i, "The maximum context length is 8192 tokens"],
    [
      /(?:exceed|greater than|longer than|overflow).{0,50}context[ _](?:length|window|size|limit)/i,
      "It exceeds the context size",
    ],
    [
      /context[ _](?:length|window|size|limit).{0,20}exceed|context (?:the )?overflow/i,
      "context window exceeds limit",
    ],
    [
      /(?:input|prompt) (?:token count|tokens|length).{0,40}exceed|model token limit/i,
      "prompt token count of 9 exceeds 8",
    ],
    [
      /range of input length|reduce the length of the messages|(?:entity|payload) too large/i,
      "Payload Too Large",
    ],
    [/(?:prompt|输入|上下文).{0,8}(?:超长|过长|超过|超出)/i, "输入内容过长"],
  ),
  ...rules(
    "overloaded",
    "firm",
    [
      /overloaded|too hot|high (?:demand|traffic|load)|heavy load|(?:server|service|system) (?:is )?busy/i,
      "The server is busy",
    ],
    [/\b(?:at|over|no|insufficient) capacity|capacity exceeded|loading model/i, "No capacity for this model"],
    [/访问量过大|服务繁忙|系统繁忙|负载/, "系统繁忙"],
  ),
  // OpenAI means an empty balance by this. Gemini means a rate limit, and then names a wait.
  ...rules("rate_limited", "limit", [/gemini-api\/docs\/rate-limits/i, "See /gemini-api/docs/rate-limits"]),
  ...rules("billing", "limit", [
    /exceeded your current (?:token )?quota|insufficient_quota/i,
    "You exceeded your current quota",
  ]),
  ...rules(
    "rate_limited",
    "limit",
    [
      /rate[ _-]?limit|throttl|concurren(?:cy|t requests)|too (?:quickly|frequent)/i,
      "You are being rate-limited",
    ],
    [/resource[ _](?:has been )?exhausted|频率|并发|限流/i, "Resource exhausted"],
  ),
  ...rules("quota_limited", "limit", [
    /quota.{0,20}(?:exceeded|exhausted|reached)|(?:no|out of) quota/i,
    "quota exceeded",
  ]),
  ...rules("rate_limited", "limit", [/too many (?:requests|connections)/i, "Too Many Requests"]),
  // These come with a 403, and no login cures them.
  ...rules(
    "model_unavailable",
    "firm",
    [
      /(?:country|region|territory|location)\b.{0,30}(?:not |un)supported|(?:not |un)(?:available|supported|allowed)\b.{0,30}\b(?:countr(?:y|ies)|regions?|location)\b/i,
      "Not offered here: the region is not supported",
    ],
    [/free tier can only be used/i, "The free tier can only be used elsewhere"],
    // Anthropic's words for a country that it does not serve.
    [/request not allowed/i, "Request not allowed"],
  ),
  ...rules("invalid_request", "firm", [
    /moderation|\bflagged\b|violat.{0,40}(?:polic|guidelines)|safety (?:system|filter)/i,
    "The input was flagged",
  ]),
  ...rules(
    "auth",
    "firm",
    [
      /(?:invalid|incorrect|missing|expired|revoked|wrong|no) (?:[\w-]+ )?(?:(?:x-)?api[ _-]?key|credentials)/i,
      "invalid x-api-key",
    ],
    [
      /(?:api[ _-]?key|credentials?|(?:auth|access|refresh|security|bearer|sso|ide) token).{0,60}(?:invalid|not valid|missing|expired|revoked|leaked|not found)/i,
      "The API key is missing",
    ],
    [
      /token (?:has |is )?expired|token refresh failed|invalid[ _](?:grant|(?:bearer|access) token)|bad credentials/i,
      "Token refresh failed",
    ],
    [
      /(?:load|resolve) .{0,20}credentials|(?:log|sign)(?:ging|ing)? ?in again|re-?authenticate|only authorized for/i,
      "Please sign in again",
    ],
    [
      /(?:account|organization) .{0,40}(?:disabled|deactivated|suspended)|令牌.{0,4}(?:过期|无效)|身份验证失败/i,
      "This account is suspended",
    ],
  ),
  ...rules(
    "invalid_request",
    "firm",
    [
      /max_?(?:completion_?|output_?)?tokens.{0,60}(?:exceed|too large|must be|maximum|less than)/i,
      "max_tokens is too large",
    ],
    [
      /(?:unsupported|unknown|unrecognized) (?:parameter|value|field|request argument)|not supported with this model/i,
      "Unknown field: seed",
    ],
    [
      /does(?: not|n't) support (?:tool|image|function|thinking)|content (?:management |filtering )?(?:policy|filter)/i,
      "m1 does not support tools",
    ],
  ),
  ...rules("overloaded", "firm", [
    /(?:temporarily|service) unavailable/i,
    "The model is temporarily unavailable",
  ]),
  ...rules(
    "model_unavailable",
    "firm",
    [
      /(?:model|deployment)(?:\S|\b.{0,160})? ?(?:not ?found|not exist|no longer|(?:not |un)available|deprecated|decommissioned|retired|end of (?:its )?life)/i,
      "The model m1 does not exist",
    ],
    [
      /(?:unknown|invalid|unsupported|no such|not a valid) model|model (?:\S+ )?is (?:invalid|disabled|not supported)|model (?:\S+ )?not supported/i,
      "Unknown model m1",
    ],
    [
      /access to (?:the |this )?model|no (?:endpoints|allowed providers)|on-demand throughput|模型不存在/i,
      "No endpoints serve m1",
    ],
    [
      /no models? (?:is |are )?loaded|failed to load model|model requires more system memory/i,
      "No models loaded",
    ],
  ),
  ...rules(
    "network",
    "firm",
    [
      /\bE(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE|(?:HOST|NET)UNREACH)\b|getaddrinfo/,
      "read ECONNRESET",
    ],
    [
      /(?:connection|socket|stream) ?(?:was )?(?:reset|refused|closed|error|lost|hang up|disconnected|terminated)/i,
      "socket hang up",
    ],
    [
      /(?:cannot|unable to|failed to|could not) (?:connect|fetch)|fetch failed|network[ _](?:error|connection|is)|typo in the url/i,
      "fetch failed",
    ],
    [
      /certificate|\b(?:TLS|SSL)\b|other side closed|premature close|unexpected EOF|^(?:TypeError: )?terminated$/im,
      "self-signed certificate",
    ],
  ),
  ...rules("overloaded", "hint", [
    /internal (?:server )?error|server had an error|bad gateway|gateway time-?out/i,
    "Bad Gateway",
  ]),
  ...rules("network", "hint", [/timed out|time-?out/i, "The read timed out"]),
  ...rules("auth", "hint", [
    /unauthori[sz]ed|not authorized|authenticat|forbidden|(?:access|permission) denied/i,
    "Unauthorized",
  ]),
  ...rules("invalid_request", "hint", [
    /bad request|invalid[ _](?:request|param|argument|schema)|malformed|not permitted/i,
    "Bad Request",
  ]),
];

export function wordingOf(text: string): Wording | undefined {
  return wordings.find(({ pattern }) => pattern.test(text));
}
