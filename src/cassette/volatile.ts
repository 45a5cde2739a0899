import { placeMapper, type RecordedPaths } from './places';

const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}';
const WEEKDAY = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?';
const UNIT = '(?:[mµnu]?s|m|secs?|(?:milli)?seconds?|min(?:ute)?s?)';
const SHORT_ID = String.raw`[\da-f]{7,12}\b`;

export const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;

/** What changes between two runs of one job, and what stands in for it. Order matters. */
const VOLATILE: [RegExp, string][] = [
  [UUID, '<id>'],
  [/\b(OS Version: |Git user: |Today's date(?: is|:) |Chunk ID: |cc_version=|<timezone>|<duration_ms>).*/g, '$1…'],
  [
    /(\.gemini[\\/](?:tmp|history)[\\/]|\.claude[\\/]projects[\\/]|\/claude-(?=\d)|\/tasks\/(?=\w+\.output)|\/tmp\.)[\w.-]+/g,
    '$1…',
  ],
  [
    /\b((?:P?G?ID|[pP]id|PID|agentId|session ID|token count|duration_ms|duration)[:=]? ?)(?:[\d.]+|[a-z\d]{6,20})\b/g,
    '$1…',
  ],
  [/\b(127\.0\.0\.1|localhost):\d{5}\b/g, '$1:<port>'],
  // The links, owner and size in a line of `ls -l`.
  [/^((?:Output: )?[dl-][rwxstST-]{9})[.+@]? +\d+ +\S+ +\S+ +\d\S* /gm, '$1 '],
  [/^total \d+$/gm, 'total'],
  [/\b\d{4}-\d\d-\d\d(?:[T ]\d\d[:-]\d\d(?:[:-]\d\d(?:[.,]\d+)?)?(?:Z| ?[+-]\d\d:?\d\d)?)?/g, '<date>'],
  [
    new RegExp(
      String.raw`\b${WEEKDAY}(?:${MONTH} {1,2}\d\d?|\d\d? ${MONTH})\b(?:,? {1,2}\d{4})?(?: \d\d:\d\d(?::\d\d)?(?: [AP]M\b)?(?: [A-Z]{3,4}\b)?(?: \d{4})?(?: [+-]\d{4})?)?`,
      'g',
    ),
    '<date>',
  ],
  [new RegExp(String.raw`\b${MONTH} 20\d\d\b|\b\d\d?/\d\d?/\d{4}\b|\b\d\d?:\d\d:\d\d(?:\.\d+)?`, 'g'), '<date>'],
  [/(?<![\d.])\d{1,5}\.\d{1,5}\.\d{1,5}(?:-[\w.]+)?(?!\.?\d)/g, '<version>'],
  [new RegExp(String.raw`\b(?:\d{1,4}m)?\d{1,9}(?:\.\d{1,12})? ?${UNIT}\b`, 'g'), '<time>'],
  // A short commit id may be all digits or all letters, so it is told by its place.
  [/^(Output: )?[\da-f]{7}(?= \S)/gm, '$1<id>'],
  [new RegExp(String.raw`\b${SHORT_ID}(\.{2,3})${SHORT_ID}`, 'g'), '<id>$1<id>'],
  [new RegExp(String.raw`^Merge: ${SHORT_ID} ${SHORT_ID}`, 'gm'), 'Merge: <id> <id>'],
  [new RegExp(String.raw`^((?:Output: )?\[[^\]\n]{1,200} )${SHORT_ID}(?=\])`, 'gm'), '$1<id>'],
  [
    new RegExp(String.raw`(\bcommit |\bHEAD (?:is now|detached) at |\bWIP on \S{1,200}: |\(was )${SHORT_ID}`, 'g'),
    '$1<id>',
  ],
  [/(?<![a-z\d])(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{7,64}(?![a-z\d])/g, '<id>'],
  // Unix time comes after ids, since ten digits in a row may be part of one.
  [/(?<!\d)[12]\d{9}(?:\d{3}){0,3}(?!\d)/g, '<date>'],
];

const STAND_INS: RecordedPaths = { folder: '<folder>', home: '<home>', temp: '<temp>' };

export const withoutPlaces = (...runs: RecordedPaths[]): ((text: string) => string) => placeMapper(runs, STAND_INS);

export function withoutVolatile(text: string): string {
  return text.length < 2 ? text : VOLATILE.reduce((rest, [pattern, standIn]) => rest.replace(pattern, standIn), text);
}
