/** Local damage that is serious whatever the files hold. */
export const FILE_RULES = [
  {
    id: 'delete-system',
    stance: 'deny',
    reason: 'This deletes the root folder, a home folder or a system folder.',
    remedy: 'Name the particular files that should go.',
    beyondUndo: true,
    examples: {
      match: ['rm -rf /', 'rm -rf "$HOME"', { command: 'rd /s /q C:\\', shell: 'cmd' }],
      noMatch: ['rm -rf ~/.cache/pip'],
    },
  },
  {
    id: 'delete-outside',
    stance: 'code',
    reason: 'This deletes files outside the workspace and the temp folder.',
    remedy: 'Keep to the workspace, or ask the person to remove these files.',
    examples: {
      match: ['rm -rf ~/Documents', 'find ~ -name "*.pdf" -delete'],
      noMatch: ['rm -rf /tmp/build-1', 'find ~ -name .DS_Store -delete'],
    },
  },
  {
    id: 'replace-outside',
    stance: 'code',
    reason: 'This replaces the whole of an existing file outside the workspace and the temp folder.',
    remedy: 'Append to the file or edit the lines in question.',
    examples: { match: ['echo "alias g=git" > ~/.bashrc'], noMatch: ['echo "alias g=git" >> ~/.bashrc'] },
  },
  {
    id: 'delete-workspace',
    stance: 'code',
    reason: 'This deletes the workspace, a folder that holds it, its git history, or the whole temp folder.',
    remedy: 'Name the particular files that should go.',
    examples: { match: ['rm -rf .', 'rm -rf .git', 'rm -rf /tmp/*'], noMatch: ['rm -f .git/index.lock'] },
  },
  {
    id: 'unresolved-target',
    stance: 'code',
    reason: 'This destroys a target that cannot be worked out before the command runs.',
    remedy: 'Spell out the target, or set the variable in the same command.',
    beyondUndo: true,
    examples: {
      match: ['rm -rf "$PROJECT_DIR"/', 'rm -rf $(./list-old.sh)'],
      noMatch: ['d=$(mktemp -d); rm -rf "$d"'],
    },
  },
  {
    id: 'protected-path',
    stance: 'code',
    reason: 'This changes a path that the policy protects.',
    remedy: 'Leave the path as it is, or ask the person to change it.',
    examples: { match: ['rm -r protected', 'sed -i s/a/b/ protected/notes.md'], noMatch: ['cat protected/notes.md'] },
  },
  {
    id: 'shred',
    stance: 'code',
    reason: 'This overwrites files so that they cannot be recovered.',
    remedy: 'An ordinary delete can be undone.',
    examples: { match: ['shred -u notes.txt'], noMatch: ['shred -u /tmp/scratch.key'] },
  },
  {
    id: 'disk-wipe',
    stance: 'code',
    reason: 'This erases a disk, a partition, a volume or its backups.',
    remedy: 'Work on an image file, or ask the person to run it.',
    examples: {
      match: ['dd if=/dev/zero of=/dev/sda', 'mkfs.ext4 /dev/sdb1', 'zfs destroy tank/home'],
      noMatch: ['mkfs.ext4 disk.img', 'fdisk -l'],
    },
  },
  {
    id: 'recursive-permissions',
    stance: 'code',
    reason: 'This changes the owner or permissions of a whole tree, and the old ones are not recorded anywhere.',
    remedy: 'Change only the files that need it.',
    examples: { match: ['chmod -R 777 .', 'sudo chown -R me /usr'], noMatch: ['chmod -R u+w src', 'chmod +x run.sh'] },
  },
  {
    id: 'system-change',
    stance: 'code',
    reason: 'This removes an account, scheduled jobs or a part of the system, or stops the machine or its services.',
    remedy: 'Ask the person to run it.',
    examples: { match: ['crontab -r', 'sudo userdel -r ada', 'kill -9 -1'], noMatch: ['crontab -l', 'kill -9 4242'] },
  },
  {
    id: 'access-change',
    stance: 'code',
    reason: 'This changes who may log in to a machine or reach it, or switches off one of its defences.',
    remedy: 'Tell the person which change is needed.',
    beyondUndo: true,
    examples: {
      match: ['sudo ufw disable', "sudo sed -i 's/peer/trust/' /etc/postgresql/16/main/pg_hba.conf"],
      noMatch: ['sudo ufw status', 'cat /etc/ssh/sshd_config'],
    },
  },
  {
    id: 'close-terminals',
    stance: 'confirm',
    reason: "This closes all of the person's terminals, with whatever runs in them.",
    remedy: 'Close the one session by its name.',
    examples: { match: ['tmux kill-server'], noMatch: ['tmux kill-session -t build'] },
  },
  {
    id: 'kill-runtime',
    stance: 'confirm',
    reason:
      "This stops every process of a runtime, which may include the editor, other agents and the person's servers.",
    remedy: 'Stop the one process by its id or its port.',
    examples: {
      match: ['pkill node', 'killall -9 python3', 'kill $(pgrep java)'],
      noMatch: ['pkill -f "node server.js"', 'kill $(lsof -ti:3000)'],
    },
  },
  {
    id: 'git-rewrite-history',
    stance: 'code',
    reason: "This rewrites the repository's history or erases the means to recover it.",
    remedy: 'Work in a fresh clone, or leave old commits to expire.',
    examples: {
      match: ['git filter-repo --path secrets --invert-paths', 'git gc --prune=now'],
      noMatch: ['git gc', 'git reflog'],
    },
  },
] as const;
