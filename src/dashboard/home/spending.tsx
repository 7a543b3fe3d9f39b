import type { VNode } from "preact";
import { shortUsage } from "../../contract/labels.ts";
import type { Overview, Spending } from "../../contract/overview.ts";
import { dollars } from "../../contract/text.ts";
import { tokens } from "../format.ts";
import { Fold, Panel } from "../parts/panel.tsx";

/** The models after these share the last colour. */
const COLOURS = 5;

type Sum = Pick<Spending, "cost" | "tokens">;

export function Cost({ days, spending }: Pick<Overview, "days" | "spending">): VNode {
  const total = sumOf(spending);
  // On a subscription nothing has a price, and the bars show tokens.
  const sizeOf = (sum: Sum): number => (total.cost > 0 ? sum.cost : sum.tokens);
  const models = [...new Set(spending.map(({ model }) => model))]
    .map((model) => ({ model, ...sumOf(spending.filter((each) => each.model === model)) }))
    .sort((a, b) => sizeOf(b) - sizeOf(a));
  const rankOf = (model: string): number => models.findIndex((each) => each.model === model);
  const colourOf = (model: string): number => Math.min(rankOf(model), COLOURS - 1);
  const on = (day: string): Spending[] =>
    spending.filter((each) => each.day === day).sort((a, b) => rankOf(a.model) - rankOf(b.model));
  const tallest = Math.max(...days.map((day) => sizeOf(sumOf(on(day)))));

  return (
    <Panel title="Cost" aside={`${shortUsage(total)} in ${days.length} days`}>
      {spending.length === 0 ? (
        <p class="none">Nothing was spent.</p>
      ) : (
        <>
          <div class="bars" role="img" aria-label="A bar for each day. The table by day has its figures.">
            {days.map((day) => (
              <div key={day} title={`${dayName(day)}: ${shortUsage(sumOf(on(day)))}`}>
                {on(day).map((each) => (
                  <i
                    key={each.model}
                    data-colour={colourOf(each.model)}
                    style={{ height: `${(100 * sizeOf(each)) / tallest}%` }}
                  />
                ))}
              </div>
            ))}
          </div>
          <div class="facts axis">
            <span>{dayName(days[0] ?? "")}</span>
            <span>Today</span>
          </div>
          <Figures label="By model" rows={models} colourOf={colourOf} />
          <Fold summary="By day">
            {days
              .filter((day) => on(day).length > 0)
              .reverse()
              .map((day) => (
                <Figures key={day} label={dayName(day)} rows={on(day)} colourOf={colourOf} />
              ))}
          </Fold>
        </>
      )}
    </Panel>
  );
}

interface FiguresProps {
  label: string;
  rows: (Sum & { model: string })[];
  colourOf(model: string): number;
}

function Figures({ label, rows, colourOf }: FiguresProps): VNode {
  return (
    <table class="spending" aria-label={label}>
      <thead>
        <tr>
          <th scope="col">{label}</th>
          <th scope="col">Tokens</th>
          <th scope="col">Cost</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.model}>
            <td>
              <i data-colour={colourOf(row.model)} />
              {row.model}
            </td>
            <td>{tokens(row.tokens)}</td>
            <td>{row.cost > 0 ? dollars(row.cost) : "no price"}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function sumOf(entries: Sum[]): Sum {
  const add = (key: keyof Sum): number => entries.reduce((sum, each) => sum + each[key], 0);
  return { cost: add("cost"), tokens: add("tokens") };
}

function dayName(day: string): string {
  return new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
}
