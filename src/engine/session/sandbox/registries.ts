import { basename } from "node:path";
import type { Environment } from "../../../host/program.ts";
import { ruleForUrl } from "../../../host/sandbox/addresses.ts";

interface Ecosystem {
  /** The names of the files that show that a repo uses it, and of the programs that do. */
  signs: RegExp;
  hosts: string[];
  /** The variables by which a person names a mirror. */
  mirrors?: RegExp;
}

const ECOSYSTEMS: Ecosystem[] = [
  {
    signs: /^(package\.json|npm|npx|pnpm|yarn|bun|bunx)$/,
    hosts: ["registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org"],
    mirrors: /^(p?npm_config_registry|corepack_npm_registry|yarn_npm_registry_server)$/i,
  },
  {
    signs: /^(pyproject\.toml|setup\.py|requirements.*\.txt|Pipfile|pip3?|uvx?|poetry|tox|\.pre-commit-config\.yaml)$/,
    hosts: ["pypi.org", "files.pythonhosted.org"],
    mirrors: /^(PIP|UV)_((EXTRA_)?INDEX(_URL)?|DEFAULT_INDEX)$/,
  },
  { signs: /^(go\.mod|go)$/, hosts: ["proxy.golang.org", "sum.golang.org"], mirrors: /^GOPROXY$/ },
  {
    signs: /^(Cargo\.toml|cargo)$/,
    hosts: ["index.crates.io", "static.crates.io"],
    mirrors: /^CARGO_REGISTRIES_\w+_INDEX$/,
  },
  { signs: /^(Gemfile|bundle)$/, hosts: ["rubygems.org", "index.rubygems.org"] },
  { signs: /^(mix\.exs|mix)$/, hosts: ["repo.hex.pm", "builds.hex.pm"] },
];

/** `names` are the repo's files, and the words of its commands. */
export function registriesFor(names: readonly string[], env: Environment): string[] {
  const distinct = [...new Set(names.map((name) => basename(name)))];
  return ECOSYSTEMS.filter(({ signs }) => distinct.some((name) => signs.test(name))).flatMap(({ hosts, mirrors }) => {
    const urls = Object.entries(env).flatMap(([name, value = ""]) =>
      mirrors?.test(name) ? value.split(/[\s,|]/) : [],
    );
    return [...hosts, ...urls.flatMap((url) => ruleForUrl(url.replace(/^sparse\+/, "")) ?? [])];
  });
}
