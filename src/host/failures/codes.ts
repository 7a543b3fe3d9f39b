import type { FailureKind } from "../../contract/failures.ts";
import type { Evidence } from "./evidence.ts";

type CodeTable = [FailureKind, RegExp][];

/** Codes with one meaning. They are matched in lower case, without punctuation or a final "error". */
const exactCodes: CodeTable = [
  // GoUsageLimitError, usage_limit_reached, RequestsPerDayPerProject
  ["quota_limited", /usagelimit|^quotaexhausted$|perday|^(?:daily|weekly|monthly)(?:limit|quota)/],
  // insufficient_quota, CreditsError, Arrearage, AllocationQuota.FreeTierOnly
  [
    "billing",
    /^insufficient(?:user)?(?:quota|balance|credits?|funds)$|^exceededcurrentquota$|^billing|^credits$/,
  ],
  ["billing", /^(?:arrearage|paymentrequired|usagenotincluded|budgetexceeded)$|freetieronly|spendlimit/],
  // context_length_exceeded, exceed_context_size_error, model_max_prompt_tokens_exceeded
  [
    "context_overflow",
    /context(?:length|window|size|overflow)|maxprompttokens|^(?:requesttoolarge|prompttoolong)$/,
  ],
  // invalid_api_key, API_KEY_INVALID, ExpiredTokenException, refresh_token_reused
  [
    "auth",
    /^(?:invalid|incorrect|wrong|missing)(?:apikey|token|grant|authentication)$|^apikey(?:invalid|expired)$/,
  ],
  [
    "auth",
    /^(?:expiredtoken|token(?:expired|revoked|invalidated)|refreshtoken\w+|unrecognizedclient|accountdeactivated)$/,
  ],
  // model_not_found, DeploymentNotFound, unsupported_model
  [
    "model_unavailable",
    /^(?:model|deployment)(?:not(?:found|supported|available)|decommissioned|deprecated)/,
  ],
  ["model_unavailable", /^(?:unknown|invalid|unsupported|unavailable)model$/],
  // unsupported_country_region_territory, RegionError, FreeTierError: a 403 that no login cures
  ["model_unavailable", /^unsupported(?:country|region|location)|^(?:region|freetier)$/],
  // overloaded_error, MODEL_CAPACITY_EXHAUSTED, queue_exceeded
  ["overloaded", /overloaded|capacityex|^(?:nocapacity|queueexceeded|modelnotready|slowdown)$/],
  // ECONNRESET, UND_ERR_SOCKET, ConnectionRefused
  [
    "network",
    /^e(?:conn[a-z]+|timedout|notfound|aiagain|pipe|(?:host|net)unreach)$|^underr|^(?:api)?connection/,
  ],
  // content_filter, unsupported_parameter
  [
    "invalid_request",
    /^(?:contentfilter|contentpolicyviolation|datainspectionfailed|moderation(?:blocked)?|unsupported(?:parameter|value))$/,
  ],
];

/** Codes that providers put on unrelated errors too, such as `invalid_request_error` on an empty balance. */
const broadCodes: CodeTable = [
  ["rate_limited", /ratelimit|throttl|toomanyrequests|^resourceexhausted$|^limitrequests$|perminute/],
  ["quota_limited", /quotaexceeded$/],
  [
    "auth",
    /^(?:auth|authentication|unauthenticated|unauthorized|notauthorized|incompletesignature|permission(?:denied)?|accessdenied|forbidden)$/,
  ],
  ["model_unavailable", /^(?:(?:resource)?notfound|model)$/],
  [
    "overloaded",
    /^(?:service)?unavailable$|^(?:internal)?server$|^internal(?:failure)?$|^deadlineexceeded$|^model(?:stream|timeout)/,
  ],
  ["invalid_request", /^(?:invalid(?:request|argument|param)|badrequest|validation)/],
];

/** Anthropic's `api_error` is its 500, also in the middle of a stream. Gateways put it on any error. */
const vagueCodes: CodeTable = [["overloaded", /^(?:api|timeout|upstream)$/]];

/** Numbers mean something only at the provider that issues them. */
const numberedCodes: [provider: RegExp, codes: Partial<Record<FailureKind, number[]>>][] = [
  [
    /zai|zhipu|bigmodel/,
    {
      auth: [1000, 1001, 1002, 1003, 1004],
      billing: [1113, 1309],
      model_unavailable: [1211],
      context_overflow: [1261],
      rate_limited: [1302, 1303],
      quota_limited: [1304, 1308, 1310],
    },
  ],
  [/minimax/, { rate_limited: [1002], auth: [1004, 2049], billing: [1008], quota_limited: [2056] }],
];

const codeField = /^(?:type|code|status|statuscode|reason|name|error|errortype|errorcode|quotaid)$/;

function codesOf({ fields, headers }: Evidence): string[] {
  const written = fields.filter(([name]) => codeField.test(name)).map(([, value]) => value);
  return [...written, headers.get("x-amzn-errortype")?.split(":")[0] ?? ""]
    .filter((code) => /^[\w.-]{1,100}$/.test(code))
    .map((code) =>
      code
        .toLowerCase()
        .replace(/[._-]/g, "")
        .replace(/(?:error|exception)$/, ""),
    );
}

function lookUp(table: CodeTable, codes: string[]): FailureKind | undefined {
  return table.find(([, pattern]) => codes.some((code) => pattern.test(code)))?.[0];
}

function lookUpNumber(provider: string, codes: string[]): FailureKind | undefined {
  const table = numberedCodes.find(([pattern]) => pattern.test(provider))?.[1] ?? {};
  const found = Object.entries(table).find(([, numbers]) =>
    codes.some((code) => numbers.includes(Number(code))),
  );
  return found?.[0] as FailureKind | undefined;
}

export function kindsByCode(
  evidence: Evidence,
): Record<"exact" | "broad" | "vague", FailureKind | undefined> {
  const codes = codesOf(evidence);
  return {
    exact: lookUp(exactCodes, codes) ?? lookUpNumber(evidence.provider, codes),
    broad: lookUp(broadCodes, codes),
    vague: lookUp(vagueCodes, codes),
  };
}
