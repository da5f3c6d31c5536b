// The templates that are added to each chart. Helm's `lookup` is a template's only way out of the process, so they use
// it to put questions to `relay.ts`.
import { API_VERSION } from "../api/names.ts";
import { GENERATORS, type Generator } from "./functions.ts";
import { REWRITTEN, TIME_LAYOUT } from "./rewrite.ts";

export const QUESTION = { apiVersion: API_VERSION, kind: "Question", plural: "questions" };

const AS_TEXT: Record<Generator["result"], string> = {
  text: "",
  certificate: " | toJson",
  number: " | toString",
  time: ` | date "${TIME_LAYOUT}"`,
};

function ask(...parts: string[]): string {
  const name = `list ${parts.join(" ")} | toJson | b64enc | replace "/" "_" | replace "+" "-"`;
  return `(lookup "${QUESTION.apiVersion}" "${QUESTION.kind}" "" (${name}))`;
}

function branch([name, { arity, result, authority }]: [string, Generator]): string {
  const args = Array.from({ length: arity }, (_, index) => {
    const arg = `(index . ${index + 2})`;
    // A kept CA is a map, and the function wants Helm's own type.
    return index === authority ? `(buildCustomCert (b64enc ${arg}.Cert) (b64enc ${arg}.Key))` : arg;
  });
  return `if eq (first .) "${name}" }}{{ $made = ${name} ${args.join(" ")}${AS_TEXT[result]} }}{{ else `;
}

function define(name: string, ...body: string[]): string {
  return `{{ define "fleetward.${name}" }}${body.join("")}{{ end }}\n`;
}

export const RELAY_TEMPLATES = [
  define(
    "make",
    `{{ $kept := ${ask('"recall"', ".")} }}{{ if hasKey $kept "text" }}{{ $kept.text }}{{ else }}{{ $made := "" }}`,
    `{{ ${[...GENERATORS].map(branch).join("")}}}{{ end }}{{ $_ := ${ask('"made"', "$made")} }}{{ $made }}{{ end }}`,
  ),
  define("lookup", `{{ ${ask('"lookup"', ".")}.text }}`),
  define(
    "tpl",
    `{{ $text := first . }}{{ if and (contains "{{" $text) (regexMatch \`${REWRITTEN}\` $text) }}`,
    `{{ $text = ${ask('"rewrite"', "$text")}.text }}{{ end }}{{ tpl $text (last .) }}`,
  ),
  define(
    "values",
    "{{ $all := list }}{{ range first . }}{{ $all = append $all . }}{{ end }}{{ toJson $all }}",
  ),
  // Helm puts its built-in versions before the member's, and the last item says how many the member has.
  define("firstVersion", "{{ sub (len .) (add1 (atoi (last .))) }}"),
].join("");
