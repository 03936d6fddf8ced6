// Package aws holds what is particular to the AWS provider: pulumi-aws 6 and 7, and the Terraform provider under the bridge.
package aws

import (
	"net/netip"
	"slices"
	"strings"

	"plumbline.dev/plumbline/internal/propertypath"
	"plumbline.dev/plumbline/internal/runner/value"
)

// computed are outputs that the cloud changes when something else is edited.
var computed = []string{
	"version", "latestVersion", "versionId", "revision", "revisionId", "publicIp", "publicDns", "privateDns",
	"arn", "qualifiedArn", "qualifiedInvokeArn", "sourceCodeSize", "attachmentCount", "engineVersionActual",
}

// IsComputed reports whether an output that the program does not set is the cloud's to choose.
func IsComputed(key string) bool { return slices.Contains(computed, key) }

// controllers are the field-manager names given to the rules whose description starts so.
var controllers = map[string]string{
	"elbv2.k8s.aws/":          "aws-load-balancer-controller",
	"kubernetes.io/rule/nlb/": "aws-cloud-controller-manager",
}

// ControllerOf names the controller that a security group's rule says it is from.
// Anyone can copy a description, so it is empty for a rule that admits public addresses.
func ControllerOf(rule *value.Value) string {
	isPublic := func(cidr *value.Value) bool {
		prefix, err := netip.ParsePrefix(cidr.Text())
		return err != nil || !slices.ContainsFunc(privateRanges, func(private netip.Prefix) bool {
			return private.Contains(prefix.Addr()) && prefix.Bits() >= private.Bits()
		})
	}
	sources := slices.Concat(rule.Field("cidrBlocks").List(), rule.Field("ipv6CidrBlocks").List(), rule.Field("prefixListIds").List())
	for start, controller := range controllers {
		if strings.HasPrefix(rule.Field("description").Text(), start) && !slices.ContainsFunc(sources, isPublic) {
			return controller
		}
	}
	return ""
}

var privateRanges = []netip.Prefix{
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"),
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("fc00::/7"),
}

// IsRule reports whether the path is in a list of rules.
func IsRule(path propertypath.Path) bool {
	key, _ := path[0].Key()
	return strings.HasPrefix(key, "ingress") || strings.HasPrefix(key, "egress")
}

// RegionOf gives a resource's region. It is empty for a global one.
func RegionOf(outputs map[string]any) string {
	region, _ := outputs["region"].(string)
	arn, _ := outputs["arn"].(string)
	if parts := strings.Split(arn, ":"); region == "" && len(parts) > 3 {
		region = parts[3]
	}
	return strings.Clone(region)
}
