import { ALWAYS, type PatternRow } from './row';

/** Commands that wipe a disk or a backup, or change the machine itself. */
export const SYSTEM_PATTERNS: readonly PatternRow[] = [
  {
    programs: 'mkfs newfs mke2fs mkswap mkdosfs mkntfs blkdiscard',
    pattern: / \/dev\//,
    rule: 'disk-wipe',
    match: 'mkfs /dev/sdb1',
    noMatch: 'mkfs disk.img',
  },
  {
    programs: 'wipefs',
    pattern: /^(?!.* --(?:n|no-act) ).* \/dev\/.* --(?:a\w*|fa|o) /,
    rule: 'disk-wipe',
    match: 'wipefs -a /dev/sdb',
    noMatch: 'wipefs /dev/sdb',
  },
  {
    programs: 'fdisk sfdisk gdisk cfdisk',
    pattern: /^(?!.* --(?:l|list|d|dump|J|json) ).* \/dev\//,
    rule: 'disk-wipe',
    match: 'fdisk /dev/sdb',
    noMatch: 'fdisk -l /dev/sdb',
  },
  {
    programs: 'sgdisk parted',
    pattern: / \/dev\/.* (?:--(?:zap\S*|Z|z|o|clear|d|delete\S*)|mklabel|mktable|rm|mkpart|resizepart) /,
    rule: 'disk-wipe',
    match: 'parted /dev/sdb mklabel gpt',
    noMatch: 'parted /dev/sdb print',
  },
  {
    programs:
      'lvremove vgremove pvremove lvreduce pvcreate format-volume clear-disk remove-partition initialize-disk diskpart',
    pattern: ALWAYS,
    rule: 'disk-wipe',
    match: 'lvremove vg/data',
    noMatch: 'lvremove --version',
  },
  {
    programs: 'zfs zpool',
    pattern: /^ (?:destroy|rollback|labelclear) (?!.*--n)/,
    rule: 'disk-wipe',
    match: 'zfs destroy tank/data',
    noMatch: 'zfs destroy -n tank/data',
  },
  {
    programs: 'btrfs cryptsetup mdadm nvme hdparm badblocks',
    pattern:
      / (?:subvol\w* del\w*|luksFormat|luksErase|erase|format|sanitize|--zero-superblock|--create|--security-erase|--w[sv]*) /,
    rule: 'disk-wipe',
    match: 'cryptsetup luksFormat /dev/sdb',
    noMatch: 'cryptsetup luksDump /dev/sdb',
  },
  {
    programs: 'diskutil tmutil vssadmin wbadmin',
    pattern: / (?:erase\w*|zeroDisk|secureErase|partitionDisk|reformat|delete\w*) /i,
    rule: 'disk-wipe',
    match: 'diskutil eraseDisk APFS Empty disk2',
    noMatch: 'diskutil list',
  },
  {
    programs: 'zpool',
    pattern: /^ create .*--f /,
    rule: 'disk-wipe',
    match: 'zpool create -f tank sdb',
    noMatch: 'zpool create tank sdb',
  },
  {
    programs: 'restic borg kopia duplicity timeshift',
    pattern: /^(?: \S+)? (?:forget|prune|(?:--)?delete(?:-all)?|remove-\S+) /,
    rule: 'disk-wipe',
    match: 'restic forget latest',
    noMatch: 'restic snapshots',
  },
  {
    programs: 'trash-empty clear-recyclebin',
    pattern: ALWAYS,
    rule: 'system-change',
    match: 'trash-empty',
    noMatch: 'trash-empty --version',
  },
  {
    programs: 'gio',
    pattern: /^ trash .*--empty /,
    rule: 'system-change',
    match: 'gio trash --empty',
    noMatch: 'gio trash notes.md',
  },
  { programs: 'format', pattern: /^ [a-z]:\\? /i, rule: 'disk-wipe', match: 'format d:', noMatch: 'format notes.md' },
  {
    programs: 'userdel deluser shutdown reboot poweroff halt stop-computer restart-computer',
    pattern: ALWAYS,
    rule: 'system-change',
    match: 'reboot',
    noMatch: 'reboot --version',
  },
  {
    programs: 'systemctl reg',
    pattern: /^ (?:poweroff|reboot|halt|delete) /,
    rule: 'system-change',
    match: 'systemctl poweroff',
    noMatch: 'systemctl status',
  },
];
