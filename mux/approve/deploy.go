package approve

import (
	"slices"
	"strings"
)

// deployer reads the clients of clouds, clusters and hosting services.
func (r *reader) deployer(c *call, name string) {
	args := c.args()
	words := parse(args, "-n -o -a -f -l --namespace --context --kube-context --kubeconfig --profile --region --project --output "+
		"--endpoint-url --app --config --query --stack --cwd").operands
	verb, next := at(words, 0), at(words, 1)
	changes := false
	switch name {
	case "terraform", "tofu", "terragrunt":
		changes = anyAmong(words, "apply destroy import taint untaint refresh force-unlock") ||
			among(verb, "state workspace") && among(next, "mv rm push replace-provider new delete")
	case "pulumi":
		changes = among(verb, "up update destroy refresh import cancel") || among(verb, "stack state") && among(next, "rm delete init import")
	case "cdk", "cdktf", "sam", "serverless", "sls", "sst", "kamal", "skaffold", "mkdocs":
		changes = among(verb, "deploy gh-deploy destroy remove delete rollback bootstrap publish sync")
	case "kubectl", "oc":
		changes = verb != "" && !among(verb, "get describe logs top explain diff version api-resources api-versions cluster-info "+
			"config kustomize wait events port-forward proxy completion auth help whoami status") &&
			(verb != "rollout" || !among(next, "status history"))
	case "helm":
		changes = among(verb, "install upgrade uninstall delete rollback push test")
	case "ansible", "ansible-playbook":
		changes, verb = !anyAmong(args, "--check -C --syntax-check --list-tasks --list-hosts --list-tags"), name
	case "aws":
		changes = next != "" && !readingVerb(next) && !among(verb, "configure help")
		if verb == "s3" && among(next, "cp sync") {
			changes = slices.ContainsFunc(from(words, 3), inBucket)
		}
	case "gsutil", "rclone":
		changes = verb != "" && !readingVerb(verb) && slices.ContainsFunc(from(words, 1), inBucket)
		if among(verb, "cp rsync copy copyto sync") {
			changes = slices.ContainsFunc(from(words, 2), inBucket)
		}
	case "vercel", "gcloud", "az", "doctl", "hcloud", "eksctl", "fly", "flyctl", "wrangler", "netlify", "heroku", "firebase",
		"railway", "argocd", "flux":
		// With no subcommand, vercel deploys.
		changes = (verb != "" || name == "vercel" && !anyAmong(args, "-v -h")) && !slices.Contains(args, "--local") && !cloudReads(words)
	case "supabase":
		changes = anyAmong(words, "push deploy") || among(verb, "secrets projects") && among(next, "set unset create delete")
	}
	if changes && !rehearses(args) {
		if verb == "" {
			verb = name
		}
		r.reaches(c, verb, changesServer)
	}
}

// cloudReads reports whether the first verb in a command of nested groups only reads, or works on this machine.
func cloudReads(words []string) bool {
	if among(at(words, 0), "dev build init types config emulators:start emulators:exec") && !anyAmong(words, "set unset") {
		return true
	}
	for _, word := range words {
		word = word[strings.LastIndex(word, ":")+1:] // as in apps:info
		if among(word, "create delete update set unset add remove rm put deploy start stop restart scale execute") {
			return false
		} else if readingVerb(word) {
			return true
		}
	}
	return false
}

func readingVerb(word string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(word, "batch-"), "-")
	return among(first, "get list ls lsd lsl lsf describe show view read cat du size stat head status info inspect logs log tail "+
		"whoami version help search query scan filter lookup wait validate check diff download pull presign print history")
}

// inBucket reports whether an argument may name a place on a storage service: s3://bucket, or rclone's remote:path.
func inBucket(arg string) bool { return startsOpaque(arg) || onHost(arg) }

// onHost reports whether a path is written HOST:PATH.
func onHost(arg string) bool {
	host, _, found := strings.Cut(arg, ":")
	return found && !strings.Contains(host, "/")
}
