const names = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

/** Matches a path with any of these as one of its parts. It is tried on every file of a report, so it splits nothing. */
const folderNamed = (list: string): RegExp =>
  new RegExp(`(?:^|/)(?:${[...names(list)].join('|').replaceAll('.', '\\.')})(?:/|$)`);

/** Only tools write to folders with these names. */
const TOOL_FOLDERS = folderNamed(`
  node_modules bower_components .pnpm-store .npm _cacache .next .nuxt .svelte-kit .astro .angular .docusaurus .turbo
  .vite .parcel-cache .nyc_output .sass-cache .expo .vscode-test .cache
  __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .venv htmlcov .doctrees
  .gradle .dart_tool .stack-work dist-newstyle .zig-cache zig-cache zig-out .ccache CMakeFiles DerivedData
  .terraform .terragrunt-cache .jekyll-cache
`);
const TOOL_FOLDER_SUFFIX = /\.(egg-info|dist-info)(\/|$)/;
const TOOL_CACHE =
  /(^|\/)(Library\/Caches|\.yarn\/(cache|unplugged)|\.m2\/repository|\.cargo\/registry|go\/pkg\/mod|\.nuget\/packages|\.pub-cache|\.bun\/install\/cache|\.cocoapods\/repos\/trunk|AppData\/Local\/npm-cache|var\/(cache|lib\/apt\/lists))(\/|$)/;
const TOOL_FILE =
  /(\.(py[co]|o|class|tsbuildinfo|gcda|gcno)|(^|\/)(\.DS_Store|Thumbs\.db|\.eslintcache|\.stylelintcache|\.coverage|CMakeCache\.txt|\.git\/.*\.lock))$/;

/** Usually output, though people also keep their own files under these names. */
const OUTPUT_FOLDERS = names(`
  dist build _build .build out .output target obj coverage _site storybook-static test-results playwright-report
  cdk.out .serverless venv Pods
`);
const OUTPUT_FOLDER_PREFIX = /^(cmake-build-|bazel-|build-|dist-)/;

/** Output only where git is told to ignore it. */
const IGNORED_OUTPUT_FOLDERS = names('bin vendor deps generated __generated__ cache logs log');
const IGNORED_OUTPUT_FILE = /\.(log|map|so|dylib|dll|exe|a|lib|pdb|jar|war|whl|vsix|wasm|pid)$/;

const SOURCE_ENDINGS = new Set(
  `js jsx mjs cjs ts tsx mts cts vue svelte astro py ipynb rb php go rs java kt kts scala swift m mm c h cc cpp hpp cs fs
   ex exs erl hs ml clj lua dart r jl zig nim pl sh bash zsh fish ps1 sql graphql proto tf nix gradle cmake mk
   html css scss less md mdx rst tex org toml yaml yml ini cfg conf`.split(/\s+/),
);

const IRREPLACEABLE =
  /(^|\/)\.env(\.[^/]*)?$|\.(env|db|sqlite3?|duckdb|mdb|rdb|tfstate|tfvars|pem|key|p12|pfx|jks|keystore|ckpt|pt|safetensors)$/i;

/** Whether the path is, or lies in, something that only a tool makes and can make again. */
export function isToolOutput(path: string): boolean {
  return TOOL_FILE.test(path) || TOOL_CACHE.test(path) || TOOL_FOLDERS.test(path) || TOOL_FOLDER_SUFFIX.test(path);
}

/** Secrets, databases, state files and trained models, which people keep out of git because they matter. */
export function looksIrreplaceable(path: string): boolean {
  return IRREPLACEABLE.test(path);
}

/**
 * Whether the name alone says build output or cache. In an absolute path a name such as `build` counts only as the
 * last part, since whole projects live under such folders.
 */
export function isBuildOutput(path: string): boolean {
  if (isToolOutput(path)) return true;
  const parts = path.split('/');
  const telling = /^(\/|[A-Za-z]:\/|~|\.\.\/)/.test(path) ? parts.slice(-1) : parts;
  return !looksIrreplaceable(path) && telling.some((name) => OUTPUT_FOLDERS.has(name));
}

/** As `isBuildOutput`, for a path that git ignores, relative to its repository. */
export function isIgnoredOutput(path: string): boolean {
  if (isBuildOutput(path)) return true;
  const folders = path.split('/').slice(0, -1);
  return (
    !looksIrreplaceable(path) &&
    (IGNORED_OUTPUT_FILE.test(path) ||
      folders.some((name) => IGNORED_OUTPUT_FOLDERS.has(name) || OUTPUT_FOLDER_PREFIX.test(name)))
  );
}

/** Locks, swap files and the like, which mean nothing once their program has ended. */
export function isTransient(path: string): boolean {
  return /(?:\.(?:pid|sock)|(?:^|\/)\.[^/]*\.sw[a-p]|(?:^|\/)(?:\.#|\.~lock\.|~\$|\.nfs)[^/]*|\.\w+-(?:shm|journal))$/.test(
    path,
  );
}

/** Code, settings and writing, as opposed to bulk data. */
export function looksLikeSource(path: string): boolean {
  return SOURCE_ENDINGS.has(path.slice(path.lastIndexOf('.') + 1).toLowerCase());
}

const DATA_FOLDERS = /(?:^|\/)(?:(?:user[-_]?)?uploads?|media|attachments|storage|data|datasets?|backups?|dumps?)\//i;
const DATA_FILE = /\.(?:csv|tsv|jsonl|ndjson|parquet|arrow|h5|hdf5|npy|npz|pkl|sql|dump|bak|xlsx?|docx?|ipynb)$/i;

/** Uploads and data, which no sign of a tool nearby makes into output. The path is relative to its workspace. */
export function looksLikeData(path: string): boolean {
  return DATA_FOLDERS.test(path) || DATA_FILE.test(path) || looksIrreplaceable(path);
}

/** What a virtual environment has at its top. After `python -m venv .`, a project's own files lie beside these. */
export const VENV_ENTRY =
  /^(?:bin|scripts|lib(?:64|exec)?|include|share|etc|man|pyvenv\.cfg|cachedir\.tag|pip-selfcheck\.json|\.(?:gitignore|lock|project|python|ds_store))$/i;

export interface OutputMarker {
  name: string;
  /** How its text begins, where the name is not enough. */
  holds?: RegExp;
  /** The entries of its folder that it speaks for, if not all. */
  covers?: RegExp;
  onlyIfIgnored?: true;
}

/** What a tool leaves in the folder that it writes to. Of several, the first counts. */
export const OUTPUT_MARKERS: readonly OutputMarker[] = [
  { name: 'pyvenv.cfg', holds: /^home ?=/m, covers: VENV_ENTRY },
  { name: 'CMakeCache.txt', holds: /^# This is the CMakeCache file|^\w+:[A-Z]+=/m },
  { name: 'CACHEDIR.TAG', holds: /^Signature: 8a477f597d28d172789f06886806bc55/ },
  { name: 'config.status', holds: /Generated by configure/ },
  { name: '.buildinfo', holds: /Sphinx build info/ },
  ...[
    ...names(`meson-private/coredata.dat .ninja_log .rustc_info.json project.assets.json maven-status conda-meta/history
      BUILD_ID .vite/manifest.json doxygen.css gcov.css block-navigation.js lcov-report/index.html jacoco-resources
      staticfiles.json`),
  ].map((name) => ({ name })),
  // An application may keep its own version of this among its sources.
  { name: 'admin/css/base.css', onlyIfIgnored: true },
];

/** A tool that was run among the sources leaves its marker there too. */
export const SOURCE_MARKERS = names(`
  .git CMakeLists.txt meson.build configure configure.ac Cargo.toml package.json pyproject.toml setup.py requirements.txt
  conf.py manage.py
`);

/** How a compiled file begins, read as Latin-1: ELF, Mach-O or a Java class, PE, ar, WebAssembly, LLVM, gcov and a .pdb. */
export const COMPILED_HEADER =
  /^(?:\x7fELF|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|MZ[^]{62,1000}?PE\0\0|!<(?:arch|thin)>\n(?!debian)|\0asm|BC\xc0\xde|oncg|adcg|gpch|CPCH|Microsoft C\/C\+\+ MSF)/;

/** How a report of coverage or of a test run begins. */
export const REPORT_HEADER =
  /^(?:\xef\xbb\xbf)?(?:(?:\s*<[?!][^>]*>)*\s*<(?:coverage|CoverageSession|testsuites?|report name=)[\s/>"]|(?:TN:.*\r?\n)?SF:.+\r?\n|mode: (?:set|count|atomic)\r?\n| +-: +0:Source:|\{\s*"meta":\s*\{[^}]*"branch_coverage"|\{\s*"[^"]+":\s*\{\s*"path":\s*"[^"]+",\s*(?:"all":\s*\w+,\s*)?"statementMap")/;

/** How a generator signs a source file. */
export const GENERATED_HEADER = /^\W*(?:Code generated .* DO NOT EDIT|@generated\b|Generated by .* DO NOT EDIT)/im;
