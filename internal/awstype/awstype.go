// Package awstype gives AWS resource types one name, whichever provider they come from. It is pure.
package awstype

import "strings"

// Kind is IamRole for both aws:iam/role:Role and aws:index/iamRole:IamRole. It is empty for another provider's type.
func Kind(resourceType string) string {
	parts := strings.Split(resourceType, ":")
	if len(parts) != 3 || parts[0] != "aws" {
		return ""
	}
	module, _, _ := strings.Cut(parts[1], "/")
	name := strings.TrimSuffix(parts[2], "V2")
	if module == "" || module == "index" || module == "ec2" {
		return name
	}
	return strings.ToUpper(module[:1]) + module[1:] + name
}
