import { z } from "zod";
import { commandShell, shellQuote } from "../../shell-quote.ts";
import { type Commands, type Search, trialScripts } from "./commands.ts";
import type { Folder } from "./folder.ts";
import { nodeCommands } from "./node.ts";
import { pythonCommands } from "./python.ts";

export interface Ecosystem {
  /** The files by which a folder belongs to it. */
  readonly manifests: readonly (string | RegExp)[];
  /** It serves any language, so its check counts only if no earlier entry gave one. */
  readonly isFallback?: true;
  commands(folder: Folder, search: Search): Commands | undefined | Promise<Commands | undefined>;
}

const makefiles = ["GNUmakefile", "makefile", "Makefile"];
const justfile = /^\.?justfile$/i;
const solution = /^[^/]+\.slnx?$/;
const dotnetProject = /^[^/]+\.(cs|fs|vb)proj$/;
const ComposerScripts = z.object({ scripts: z.record(z.string(), z.unknown()) }).catch({ scripts: {} });

/** One entry for each ecosystem. Where an entry has no `install`, its tool fetches dependencies when it runs. */
export const ecosystems: Readonly<Record<string, Ecosystem>> = {
  node: { manifests: ["package.json"], commands: nodeCommands },
  rust: { manifests: ["Cargo.toml"], commands: () => ({ check: "cargo test" }) },
  go: { manifests: ["go.mod"], commands: () => ({ check: "go test ./..." }) },
  python: {
    manifests: [/\.py$/, "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", /^requirements[^/]*\.txt$/],
    commands: pythonCommands,
  },
  maven: {
    manifests: ["pom.xml"],
    commands: (folder) => ({ check: !folder.has("gradlew") && `${wrapper(folder, "mvnw") ?? "mvn"} test` }),
  },
  gradle: {
    manifests: ["gradlew", /^(build|settings)\.gradle(\.kts)?$/],
    commands: (folder) => ({
      check:
        (folder.has("gradlew") || !folder.has("pom.xml")) && `${wrapper(folder, "gradlew") ?? "gradle"} test`,
    }),
  },
  dotnet: {
    manifests: [solution, dotnetProject],
    commands(folder) {
      const [first = "", other] = folder.find(solution, dotnetProject);
      const hasTests = solution.test(first) || /Test|xunit|NUnit/.test(folder.text(first));
      return {
        check: hasTests && (other ? `dotnet test ${shellQuote(`./${first}`, commandShell)}` : "dotnet test"),
      };
    },
  },
  ruby: {
    manifests: ["Gemfile"],
    commands(folder) {
      const hasRspec = folder.has(".rspec", /^spec\/.*\.rb$/) || /\brspec\b/.test(folder.text("Gemfile"));
      const runner = folder.has("bin/rails")
        ? "rails test"
        : folder.has(/^test\/.*\.rb$/)
          ? "rake test"
          : folder.has("Rakefile") && "rake";
      const check = hasRspec ? "rspec" : runner;
      // A Gemfile with no tests usually builds a site, or serves another language's tools.
      return check ? { check: `bundle exec ${check}`, install: { command: "bundle install" } } : undefined;
    },
  },
  php: {
    manifests: ["composer.json"],
    commands(folder) {
      const { scripts } = ComposerScripts.parse(folder.json("composer.json"));
      const runner = /"(?:pestphp\/(pest)|phpunit\/(phpunit))"/.exec(folder.text("composer.json"));
      const program = runner?.[1] ?? runner?.[2] ?? (folder.has(/^phpunit\.(dist\.)?xml/) && "phpunit");
      const check = scripts.test ? "composer test" : program && `vendor/bin/${program}`;
      const trials = [...trialScripts, "analyse"]
        .filter((name) => scripts[name])
        .map((name) => `composer ${name}`);
      return check ? { check, trials, install: { command: "composer install" } } : undefined;
    },
  },
  elixir: {
    manifests: ["mix.exs"],
    commands: () => ({ check: "mix test", install: { command: "mix deps.get" } }),
  },
  make: {
    manifests: makefiles,
    isFallback: true,
    commands: (folder) =>
      targets("make", folder.text(folder.find(...makefiles)[0]), (name) => `^${name}\\s*:(?!:?=)`),
  },
  just: {
    manifests: [justfile],
    isFallback: true,
    // A recipe counts if each of its parameters may be left out.
    commands: (folder) =>
      targets(
        "just",
        folder.text(folder.find(justfile)[0]),
        (name) => `^@?${name}( +(\\*\\$?[\\w-]+|[+*]?\\$?[\\w-]+=[^:]+))* *:(?!=)`,
      ),
  },
  deno: {
    manifests: ["deno.json", "deno.jsonc"],
    isFallback: true,
    commands: (folder) => ({
      check: /"test"\s*:\s*"/.test(folder.text(folder.find("deno.json", "deno.jsonc")[0]))
        ? "deno task test"
        : "deno test",
    }),
  },
  sbt: { manifests: ["build.sbt"], isFallback: true, commands: () => ({ check: "sbt test" }) },
  swift: { manifests: ["Package.swift"], isFallback: true, commands: () => ({ check: "swift test" }) },
  cmake: {
    manifests: ["CMakeLists.txt"],
    isFallback: true,
    commands(folder) {
      const build = "cmake -S . -B build && cmake --build build";
      const hasTests = /enable_testing|include\s*\(\s*CTest/i.test(folder.text("CMakeLists.txt"));
      return { check: hasTests ? `${build} && ctest --test-dir build --output-on-failure` : build };
    },
  },
};

/** A build tool's launcher that the project ships. */
function wrapper(folder: Folder, name: string): string | undefined {
  if (!folder.has(name)) return undefined;
  return process.platform === "win32" ? name : `./${name}`;
}

function targets(tool: string, text: string, definition: (name: string) => string): Commands {
  const among = (names: readonly string[]): string[] =>
    names
      .filter((name) => !name.includes(":") && new RegExp(definition(name), "m").test(text))
      .map((name) => `${tool} ${name}`);
  return { check: among(["test", "check"])[0], trials: among(trialScripts) };
}
