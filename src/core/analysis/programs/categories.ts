import type { Category } from '../../category';

/** A program starts in its category, and its own reader may raise that. Those that only run another are read-only. */
const NAMES: Partial<Record<Category, string>> = {
  ReadOnly: `: true false test [ echo printf pwd ls dir tree stat file du df wc cat tac nl head tail less more bat batcat
    grep egrep fgrep zgrep rg ag ack sort uniq cut tr rev column paste join comm fold fmt expand diff cmp sdiff strings od
    xxd hexdump base64 zcat jq yq sed awk gawk mawk tee find fd fdfind which whereis type basename dirname realpath
    readlink date cal whoami id groups hostname uname uptime free nproc ps pgrep pidof lsof ss netstat lsblk sleep wait
    seq yes man help tldr printenv md5sum sha1sum sha256sum sha512sum shasum cksum clear expr let umask jobs hash ldd
    git env command builtin exec noglob nocorrect nice nohup time timeout stdbuf xargs busybox watch sh bash zsh dash ksh ash`,
  FileWrite: `rm rmdir unlink mkdir touch cp mv ln install truncate dd shred chmod chown chgrp mktemp tar zip unzip gzip
    gunzip patch apply_patch applypatch rsync trash trash-put`,
  NetworkEgress: 'curl wget http https xh scp sftp ssh nc ncat netcat ping dig nslookup host gh glab rclone',
  ContainerLifecycle: 'docker podman nerdctl docker-compose podman-compose kubectl oc helm kind minikube k3d',
  PrivilegedOp: 'sudo doas su pkexec run0 mount umount chroot systemctl launchctl iptables useradd userdel passwd',
};

const CATEGORY_OF = new Map(
  Object.entries(NAMES).flatMap(([category, names]) => names.split(/\s+/).map((name) => [name, category as Category])),
);

export function categoryOf(program: string): Category {
  return CATEGORY_OF.get(program) ?? 'ProcessExec';
}
