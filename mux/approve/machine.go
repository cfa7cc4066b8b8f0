package approve

import (
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/internal"
)

const (
	deletesRemote = "deletes remote resources"
	writesDisk    = "formats or writes to a disk"
	stopsMachine  = "stops the machine or its processes"
)

// machine reads the programs that wipe a disk, stop the machine, or delete
// what lives on a server.
func (r *reader) machine(c *call, name string) {
	args := c.args()
	o := parse(args, "")
	why, yes := deletesRemote, false
	switch name {
	case "mkfs", "mke2fs", "mkswap", "newfs", "wipefs", "blkdiscard", "lvremove", "vgremove", "pvremove":
		why, yes = writesDisk, true
	case "fdisk", "sfdisk", "sgdisk", "gdisk", "parted":
		why, yes = writesDisk, !o.has("-l --list") && at(args, len(args)-1) != "print"
	case "diskutil", "cryptsetup", "zfs", "zpool", "nvme":
		why = writesDisk
		yes = slices.ContainsFunc(args, func(a string) bool {
			a = strings.ToLower(a)
			return strings.Contains(a, "erase") || among(a, "destroy format luksformat partitiondisk zerodisk")
		})
	case "shutdown", "reboot", "halt", "poweroff", "killall5":
		why, yes = stopsMachine, true
	case "systemctl", "init":
		why, yes = stopsMachine, among(at(o.operands, 0), "reboot poweroff halt 0 6")
	case "kill":
		why, yes = stopsMachine, slices.Contains(from(args, 1), "-1")
	case "pkill", "killall":
		why = "ends the run's own processes"
		yes = slices.ContainsFunc(o.operands, func(a string) bool {
			return strings.Contains(a, "tmux") || a == "rkflow" || agentCommand(a)
		})
	case "crontab":
		why, yes = "deletes every scheduled job", o.has("-r")
		if o.operands = parse(args, "-u").operands; len(o.operands) > 0 {
			r.note(outside, c, "replaces the user's scheduled jobs: "+c.String())
		}
	case "terraform", "tofu", "terragrunt", "pulumi", "cdk":
		yes = slices.Contains(o.operands, "destroy") || slices.Contains(args, "-destroy") && slices.Contains(args, "apply")
	case "aws":
		yes = !anyAmong(args, "--dryrun --dry-run") && slices.ContainsFunc(args, func(a string) bool {
			return among(a, "rm rb --delete") || strings.HasPrefix(a, "delete-") || strings.HasPrefix(a, "terminate-")
		})
	case "gcloud", "az", "gsutil", "helm", "rclone":
		yes = anyAmong(o.operands, "delete rm rb uninstall purge") || name == "rclone" && slices.Contains(args, "sync")
	case "gh":
		yes = among(at(args, 0), "repo release") && at(args, 1) == "delete" || at(args, 1) == "sync" && o.has("--force") ||
			at(args, 0) == "api" && strings.EqualFold(parse(args, "-X --method").value("-X --method"), "DELETE")
	default:
		why, yes = writesDisk, strings.HasPrefix(name, "mkfs.") || strings.HasPrefix(name, "newfs_")
	}
	if yes {
		r.danger(c, why)
	}
}

// agentCommand reports whether a word is the command of an agent program that rkflow runs.
func agentCommand(word string) bool {
	return word != "" && slices.ContainsFunc(internal.Footprints(), func(agent internal.Footprint) bool { return agent.Command == word })
}
