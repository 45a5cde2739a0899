import { splitWords } from './similarity';

// "It is safe" and "It is not safe" share nearly all their words. These are the words that turn an answer round.

const NEGATIONS = new Set(
  `no not never none nothing cannot nor without nicht nein kein keine nie pas non jamais aucun nunca não nao niet geen
   не нет ні нельзя никогда değil hayır δεν όχι لا ليس لم لن לא אין नहीं không tidak 안 아니요 못 不 没 沒 無 无 未 否 非 勿`.split(
    /\s+/,
  ),
);
/** Negations that are part of a word, or longer than one character in a script without spaces. */
const NEGATIVE_ENDINGS = /ない|ません|なかっ|いいえ|않|없|아닙|ไม่/g;

const OPPOSITES =
  `true/false pass/fail succe/fail safe/danger accept/reject approv/reject approv/den approv/declin accept/declin
  allow/den allow/block allow/forbid grant/den keep/delet keep/remov keep/discard add/remov enabl/disabl increas/decreas
  more/less higher/lower above/below before/after inside/outside start/stop proceed/abort proceed/stop right/wrong left/right
  correct/wrong good/bad buy/sell open/clos includ/exclud present/missing fixed/broken 成/败 成/敗 真/假`
    .split(/\s+/)
    .map((pair) => pair.split('/'));
const NEGATIVE_PREFIX = /^(?:un|in|im|il|ir|dis|non|не)(?=.{4})/;

/** Past this many differing words, an answer was reworded and not just turned round. */
const MAX_PLAIN_CHANGE = 4;

/**
 * For two texts that are otherwise alike: whether one denies, reverses or puts another number on what the other says.
 * That is `plain` if little else differs. Amid other changes it is only `possible`, since rewording does the same.
 */
export function contradiction(a: string, b: string): 'plain' | 'possible' | undefined {
  if (a === b) return undefined;
  const [wordsA, wordsB] = [splitWords(a), splitWords(b)];
  const [onlyA, onlyB] = [surplus(wordsA, wordsB), surplus(wordsB, wordsA)];
  const isDenied = negationsIn(a, wordsA) !== negationsIn(b, wordsB);
  if (!isDenied && !reverses(onlyA, onlyB) && !reverses(onlyB, onlyA) && !(hasNumber(onlyA) && hasNumber(onlyB)))
    return undefined;
  const changed = onlyA.length + onlyB.length;
  const isShortened = changed > 1 && (onlyA.length === 0 || onlyB.length === 0);
  return changed > MAX_PLAIN_CHANGE || isShortened ? 'possible' : 'plain';
}

/** The words that `own` has more often than `other`. */
function surplus(own: string[], other: string[]): string[] {
  const left = new Map<string, number>();
  for (const word of other) left.set(word, (left.get(word) ?? 0) + 1);
  return own.filter((word) => {
    const count = left.get(word) ?? 0;
    left.set(word, count - 1);
    return count <= 0;
  });
}

const negationsIn = (text: string, words: string[]): number =>
  words.filter((word) => NEGATIONS.has(word)).length + (text.match(NEGATIVE_ENDINGS)?.length ?? 0);

const hasNumber = (words: string[]): boolean => words.some((word) => /^\p{N}+$/u.test(word));

function reverses(own: string[], other: string[]): boolean {
  const has = (words: string[], stem = ''): boolean => words.some((word) => word.startsWith(stem));
  return (
    own.some((word) => NEGATIVE_PREFIX.test(word) && other.includes(word.replace(NEGATIVE_PREFIX, ''))) ||
    OPPOSITES.some(([one, opposite]) => has(own, one) && has(other, opposite))
  );
}
