import { ALWAYS, type PatternRow } from './row';

/** Commands that publish a package or withdraw one. */
export const PUBLISHING_PATTERNS: readonly PatternRow[] = [
  {
    programs: 'npm pnpm yarn bun',
    pattern:
      /^(?! (?:run|exec|view|info|ls|why|install|i|add|test|help|search) |.*\/\/(?:localhost|127\.0\.0\.1):)(?: \S+){0,3}? (?:publish|unpublish|deprecate|owner (?:rm|remove)|dist-tag rm) /,
    rule: 'publish',
    match: 'npm publish',
    noMatch: 'npm publish --registry=http://localhost:4873',
  },
  {
    programs: 'cargo poetry uv hatch flit pdm rye deno jsr vsce ovsx lerna changeset maturin',
    pattern: /^ (?:\+\S+ |workspaces |ws )?(?:publish|unpublish|yank) /,
    rule: 'publish',
    match: 'cargo publish',
    noMatch: 'cargo package',
  },
  {
    programs: 'twine cabal anaconda luarocks conan setup.py',
    pattern: /^(?: \w*dist\w*)* upload /,
    rule: 'publish',
    match: 'twine upload shop.whl',
    noMatch: 'twine check shop.whl',
  },
  {
    programs: 'helm choco buf oras',
    pattern: /^ push /,
    rule: 'publish',
    match: 'helm push shop.tgz oci://example.com/charts',
    noMatch: 'helm pull shop',
  },
  {
    programs: 'cargo',
    pattern: /^ release .*--(?:execute|x) /,
    rule: 'publish',
    match: 'cargo release patch --execute',
    noMatch: 'cargo release patch',
  },
  { programs: 'rake', pattern: /^ release /, rule: 'publish', match: 'rake release', noMatch: 'rake build' },
  {
    programs: 'eas fastlane',
    pattern: /^(?: ios| android)? (?:submit|deliver|supply|release) /,
    rule: 'publish',
    match: 'eas submit',
    noMatch: 'eas build',
  },
  {
    programs: 'gem nuget',
    pattern: /^ (?:push|yank|delete) /,
    rule: 'publish',
    match: 'gem push shop.gem',
    noMatch: 'gem build shop.gemspec',
  },
  {
    programs: 'dotnet dart flutter pod',
    pattern: /^ (?:nuget (?:push|delete)|pub publish|trunk (?:push|delete)) /,
    rule: 'publish',
    match: 'dart pub publish',
    noMatch: 'dart pub get',
  },
  {
    programs: 'mvn mvnw gradle gradlew mix sbt',
    pattern: /^(?! help).*[ :](?:deploy|release:perform|publish(?!\w*(?:Local|M2))\w*|hex\.publish) /,
    rule: 'publish',
    match: 'gradle publish',
    noMatch: 'gradle publishToMavenLocal',
  },
  {
    programs: 'semantic-release np release-it',
    pattern: ALWAYS,
    rule: 'publish',
    match: 'semantic-release',
    noMatch: 'semantic-release --version',
  },
  {
    programs: 'xcrun',
    pattern: /^ altool .*--upload-(?:app|package) /,
    rule: 'publish',
    match: 'xcrun altool --upload-app',
    noMatch: 'xcrun altool --validate-app',
  },
  {
    programs: 'goreleaser',
    pattern: /^ release (?!.*--snapshot)/,
    rule: 'publish',
    match: 'goreleaser release',
    noMatch: 'goreleaser release --snapshot',
  },
];
