/** The forms in which models write a tool call that their server then fails to parse. */
const forms = [
  // Hermes, Qwen, GLM, MiniMax and Claude
  /<(?:\w+:)?(?:tool_calls?|tool_use|function_calls?)>|<function[= ]|<(?:\w+:)?invoke name=/,
  // The special tokens of Llama, Kimi, DeepSeek and Mistral
  /<[|｜](?:python_tag|tool[_▁]call|DSML)|\[TOOL_(?:CALLS|REQUEST)\]/,
  // gpt-oss and Gemini
  /\bto=functions\.|^```tool_(?:code|call)|\bdefault_api[.:]\w/m,
  // A tool's name as a tag, around its arguments
  /<(?:read|write|edit|bash|shell|grep|glob)\w{0,8}>\s{0,20}<\w+>/,
  // Bare JSON, with the name before or after the arguments
  /"(?:name|tool|tool_name|function)" ?: ?"[\w.-]{1,64}",\s{0,20}"(?:arguments|parameters|args|input)" ?:/,
  /\{\s{0,20}"(?:arguments|parameters)" ?: ?\{.{0,2000}\},\s{0,20}"name" ?:/s,
  // A call as in a program, on a line of its own
  /^(?:functions\.)?(?:read|write|edit|bash|shell|grep|glob)\((?:\{|\w+ ?=)/m,
];

/** Whether a reply holds a tool call as text, which never ran. */
export function hasWrittenCall(text: string): boolean {
  return forms.some((form) => form.test(text));
}
