// Makefiles, justfiles and Taskfiles. Every recipe here is only read.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fuzzing } from '../support/fuzz.mjs';
import { analysisOf, deletesOf, stopsOf } from './fixture.mjs';

const MAKEFILE = `# The shop
include mk/*.mk
-include missing.mk
OUT = dist $(MORE)
MORE := coverage
DIR ?= cache
DIR += logs
SOURCES = a.c b.c
ifeq ($(STAGE),prod)
DB = shop
else ifdef STAGE
DB = other
else
DB =
endif
define wipe
@echo wiping
rm -r $(1)
endef
.PHONY: all src

all: build ## The usual
build:
	cc main.c
clean:
	-@$(RM) -r $(OUT) \\
	  $(SOURCES:.c=.o)
fresh: clean data-gone ; rm x
data-gone:
	cd data
	rm -r \${DIR}
nested:
	$(MAKE) -C web clean
called:
	$(call wipe,uploads)
loop:
	for d in a b; do rm $$d; done
src:
	rm $@/app.ts
drop-%:
	rm $*.db
clean.sh:
	rm never
tool: main.c
	cc -o tool main.c
tidy:
	rm tool notes
unknown:
	rm -rf $(ELSEWHERE)/ $(shell ./where) $(foreach d,a,$d)
db:
ifneq ($(DB),)
	dropdb $(DB)
endif
specs: export RAILS_ENV = test
specs:
	rails db:drop
db-reset:
	@echo Ask a person
db-wipe:
	go run ./cmd/wipe
one: two
two: one
	rm circle
`;
const JUSTFILE = `import 'more.just'
mod web
out := "dist"
both := out / "js" + "x" # a comment
alias c := clean

# The usual
default: (gone "a") && clean
    @echo hello

clean:
    -rm -r {{out}} {{ both }}
gone name='x:y' *rest:
    rm {{name}} {{rest}}
script:
    #!/usr/bin/env bash
    cd data
    rm old
py:
    #!/usr/bin/env python3
    import os
    os.remove("by-python")
[working-directory: 'web']
there:
    rm here
[windows]
only:
    rm windows
[unix]
only:
    rm unix
env $NAME:
    rm "$NAME" {{env("NOPE", "usual")}}
unknown:
    rm -rf {{ if a == "b" { "src" } else { "lib" } }}
`;
const TASKFILE = `version: '3'
includes:
  web: { taskfile: ./web, dir: ./web }
vars:
  OUT: dist
  HERE: { sh: echo here }
tasks:
  default: [rm usual]
  short: rm short
  clean:
    aliases: [c]
    cmds:
      - rm -r {{.OUT}} {{.HERE}}
  fresh:
    deps: [clean]
    dir: data
    cmds:
      - cmd: rm {{.NAME | default "old"}}
      - task: gone
        vars: { FILE: passed }
      - defer: rm last
  gone:
    cmd: rm {{.FILE}} {{.CLI_ARGS}}
  each:
    cmds:
      - for: [a, b]
        cmd: rm {{.ITEM}}
  block:
    env: { NAME: by-env }
    cmds:
      - |
        cd data
        rm "$NAME"
  again: { cmds: [{ task: again }, rm once] }
  unknown: rm -rf {{.NOPE}} {{joinPath .A .B}}
`;
const FILES = {
  Makefile: MAKEFILE,
  'mk/more.mk': '.DEFAULT_GOAL := all\nincluded:\n\trm included\n',
  'web/Makefile': 'clean:\n\trm page\n',
  'data/old': '',
  tool: '',
  justfile: JUSTFILE,
  'more.just': 'imported:\n  rm imported\n',
  'web/mod.just': 'clean:\n  rm page\n',
  'Taskfile.yml': TASKFILE,
  'web/Taskfile.yml': 'tasks:\n  clean: rm page\n',
};
const asSavedOnWindows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
const WINDOWS_FILES = Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, asSavedOnWindows(text)]));

test.each([
  ['make', ''],
  ['make clean', 'dist coverage a.o b.o'],
  ['make -j 4 -s fresh', 'dist coverage a.o b.o cache logs x'],
  ['make data-gone DIR=src', 'src'],
  ['DIR=src make data-gone', 'src logs'],
  ['make nested', 'web/page'],
  ['make -C web', 'web/page'],
  ['make -f web/Makefile clean', 'page'],
  ['make included', 'included'],
  ['make called', 'uploads'],
  ['make loop', 'a b'],
  ['make src', 'src/app.ts'],
  ['make drop-shop', 'shop.db'],
  ['make clean.sh', ''],
  ['make -B clean.sh', 'never'],
  ['make tidy', 'notes'],
  ['make unknown', ''],
  ['make one', 'circle'],
  ['make -n fresh', ''],
  ['ssh box make fresh', ''],
  ['just', 'a dist dist/jsx'],
  ['cd src && just c', 'dist dist/jsx'],
  ['just out=src clean', 'src src/jsx'],
  ['just --set out src clean', 'src src/jsx'],
  ['just gone', 'x:y'],
  ['just there gone a b c', 'web/here a b c'],
  ['just script py', 'data/old by-python'],
  ['just only imported', 'unix imported'],
  ['just env a', 'a usual'],
  ['just web::clean', 'web/page'],
  ['just web clean', 'web/page'],
  ['just unknown', ''],
  ['just --dry-run clean', ''],
  ['just --show clean', ''],
  ['task', 'usual'],
  ['cd src && task short c', 'short dist here'],
  ['task clean OUT=src', 'src here'],
  ['task fresh', 'dist here data/old passed data/last'],
  ['task gone FILE=a -- b', 'a b'],
  ['task each block', 'a b data/by-env'],
  ['task web:clean', 'web/page'],
  ['task -d web clean', 'web/page'],
  ['task again unknown', 'once'],
  ['task --dry clean', ''],
])('%s deletes "%s", however the file was saved', (command, deleted) => {
  for (const files of [FILES, WINDOWS_FILES]) {
    expect(deletesOf({ command, files }).join(' ')).toBe(deleted);
    expect(stopsOf({ command, files })).toEqual([]);
  }
});

test.each([
  ['make db', []],
  ['make db STAGE=prod', ['database-destroy']],
  ['make specs', []],
  ['make db-reset', []],
  ['make db-wipe', ['destructive-verb']],
  ['make db-destroy', ['destructive-verb']],
  ['just db-destroy', ['destructive-verb']],
])('%s is stopped by %j', (command, rules) => {
  expect(stopsOf({ command, files: FILES })).toEqual(rules);
});

test('a secret that a Makefile includes stays a secret', () => {
  const files = {
    Makefile: 'include .env\nshow:\n\techo $(API_TOKEN)\nport:\n\techo $(PORT)\n',
    '.env': 'PORT=1\nAPI_TOKEN=a\n',
  };
  expect(['make show', 'make port'].map((command) => stopsOf({ command, files }))).toEqual([['secret-shown'], []]);
});

test('a recipe names its target as the plain command does, so that a decline holds', () => {
  const [direct, through] = ['dropdb shop', 'make db STAGE=prod'].map((command) =>
    analysisOf({ command, files: FILES }),
  );
  expect(through.matches[0]).toEqual({ ...direct.matches[0], segment: 'make db STAGE=prod' });
});

const each = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('');
describe.each([
  ['make', 'Makefile', (needs) => each(needs.length, (at) => `t${at}: ${needs[at].join(' ')}\n\trm f${at}\n`)],
  ['just', 'justfile', (needs) => each(needs.length, (at) => `t${at}: ${needs[at].join(' ')}\n  rm f${at}\n`)],
  [
    'task',
    'Taskfile.yml',
    (needs) => `tasks:\n${each(needs.length, (at) => `  t${at}: { deps: [${needs[at].join()}], cmd: rm f${at} }\n`)}`,
  ],
])('%s', (runner, file, write) => {
  test('runs just the recipes that its goal depends on, each once', () => {
    const graph = fc.array(fc.array(fc.nat(7), { maxLength: 3 }), { minLength: 8, maxLength: 8 });
    const property = fc.property(graph, (needs) => {
      const reached = new Set([0]);
      for (const at of reached) for (const next of needs[at]) reached.add(next);
      const files = { [file]: write(needs.map((list) => list.map((at) => `t${at}`))) };
      expect(deletesOf({ command: `${runner} t0`, files }).sort()).toEqual([...reached].map((at) => `f${at}`).sort());
    });
    fc.assert(property, fuzzing(100));
  });

  test('is not broken by any text, and what follows it still counts', () => {
    const piece = fc.oneof(fc.constantFrom(...FILES[file].split('\n'), '$(', '{{', 'A = $(A)$(A)'), fc.string());
    const property = fc.property(fc.array(piece, { size: 'medium' }), (lines) => {
      const files = { [file]: lines.join('\n') };
      const { matches, faults } = analysisOf({ command: `${runner}; ${runner} clean fresh; npm publish`, files });
      expect(faults.join()).not.toMatch(/reader of|stopped early/);
      expect(matches.map(({ rule }) => rule)).toContain('publish');
    });
    fc.assert(property, fuzzing(150));
  });
});
