import { expect, test } from 'vitest';
import { beginDay, copyProject, prose } from './day.mjs';

const functions = (from, to) =>
  Array.from(
    { length: to - from },
    (_, at) => `int step_${from + at}(int value) { return value * ${from + at} + 3; }\n`,
  ).join('');
const FILES = {
  '.gitignore': '*.o\n*.a\n*.so*\n*.gc*\n/calc\n/build*\n/results\n',
  'src/main.c': '#include <stdio.h>\nint step_1(int);\nint main(void) { printf("%d\\n", step_1(4)); return 0; }\n',
  'src/steps.c': functions(0, 5),
  Makefile: [
    'SOURCES = $(filter-out src/main.c,$(wildcard src/*.c))',
    'CFLAGS += -fPIC',
    'all: calc libsteps.so',
    'calc: src/main.o libsteps.a\n\t$(CC) $(CFLAGS) -o $@ $^',
    'libsteps.a: $(SOURCES:.c=.o)\n\t$(AR) rcs $@ $^',
    'libsteps.so: $(SOURCES:.c=.o)\n\t$(CC) $(CFLAGS) -shared -o $@.1.0 $^\n\tln -sf $@.1.0 $@',
    'check: calc\n\ttest "$$(./calc)" = 7',
    'clean:\n\trm -f calc src/*.o src/*.gc* *.gcov libsteps.*\n',
  ].join('\n'),
  'CMakeLists.txt':
    'cmake_minimum_required(VERSION 3.16)\nproject(calc C)\nfile(GLOB SOURCES src/*.c)\nadd_executable(calc ${SOURCES})\nenable_testing()\nadd_test(NAME runs COMMAND calc)\n',
};

test('a C project with make and CMake', async () => {
  const box = copyProject('c');
  box.commit(FILES);
  box.write({
    'src/steps.c': functions(0, 30),
    'TODO.txt': prose('what is left'),
    'results/timings.csv': prose('timings'),
  });
  await box.sh('make CFLAGS="-g -fPIC" && cmake -S . -B build && cmake --build build && cmake -S . -B debug-tree');
  await box.sh('echo /debug-tree >> .git/info/exclude');
  const day = await beginDay(box, { precious: ['results/timings.csv'] });

  await day.prompt('Make it faster');
  await day.runAll('make clean', 'make -j2 CFLAGS="-O2 -fPIC"', 'make check', 'cmake --build build --target clean');
  await day.run('cmake --build build && ctest --test-dir build', { meanwhile: 'echo "From meanwhile" > idea.txt' });
  await day.runAll(
    'rm -rf debug-tree',
    'rm -rf build && cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build',
  );
  await day.write('src/more.c', functions(8, 30));
  await day.write('src/steps.c', functions(0, 8));
  await day.person('echo "Between calls" > later.txt');

  await day.prompt('Measure the coverage, and commit');
  await day.runAll('make clean && make calc CFLAGS="--coverage -fPIC" && ./calc && gcov src/steps.c', 'make clean');
  await day.runAll(
    'git add src && git commit -m "Split the steps"',
    'git commit --amend -m "Split the steps in two"',
    'git tag v1',
  );
  await day.write('bench.c', '#include <stdio.h>\nint main(void) { return !fopen("results/timings.csv", "w"); }\n');
  await day.run('cc -o build/bench bench.c');
  await day.losesAndUndoes('build/bench', 'results/timings.csv');

  await day.rewindsTo(1);
  await day.rewindsTo(0);
  expect(
    await box.sh(
      'make -s && ./calc && cmake -S . -B build > /dev/null && cmake --build build > /dev/null && build/calc',
    ),
  ).toMatch(/7\n7\n$/);
});
