import { createHash } from 'node:crypto';
import fc from 'fast-check';

const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
export const BASE62 = `${LETTERS}${LETTERS.toUpperCase()}0123456789`;

/** As a generator would make it, and the same for the same seed. */
export function madeSecret(seed, length = 32, alphabet = BASE62) {
  const bytes = createHash('shake256', { outputLength: length }).update(String(seed)).digest();
  return Array.from(bytes, (byte) => alphabet[byte % alphabet.length]).join('');
}

const ALPHABETS = [
  BASE62,
  '0123456789abcdef',
  '0123456789',
  LETTERS,
  `${BASE62}+/`,
  `${BASE62}-_`,
  `${BASE62}!@#$%^&*`,
  'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567',
];

export const generatedSecret = fc.oneof(
  {
    weight: 8,
    arbitrary: fc
      .tuple(fc.nat(), fc.integer({ min: 16, max: 64 }), fc.constantFrom(...ALPHABETS))
      .map((parts) => madeSecret(...parts)),
  },
  fc.nat().map((seed) => madeSecret(seed, 32, '0123456789abcdef').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')),
);
