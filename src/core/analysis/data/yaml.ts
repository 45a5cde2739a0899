import { load } from 'js-yaml';
import { fieldsOf, type Fields } from '../../record';
import type { AnalysisScope } from '../scope';

/** A broken file is empty, since the tool that it is for will refuse it too. */
export function yamlIn({ run }: AnalysisScope, path: string, text: string): Fields {
  try {
    return fieldsOf(load(text, { json: true }));
  } catch (error) {
    run.addFault(`${path} could not be read`, error);
    return {};
  }
}
