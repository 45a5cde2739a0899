// Builds the extension and writes its .vsix in the project's root.
import { build, main } from './lib/project.mjs';
import { packageExtension, vsixFile } from './lib/vsix.mjs';

await main(async () => {
  await build();
  await packageExtension();
  console.log(vsixFile);
});
