package runner

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"plumbline.dev/plumbline/internal/propertypath"
)

var (
	// secretWords mark a key, and all under it, as secret though Pulumi does not.
	secretWords = []string{
		"password", "passwd", "pwd", "pass", "passphrase", "secret", "token", "credential", "apikey", "api key",
		"private key", "privatekey", "access key", "account key", "client key", "master key", "shared key", "signing key",
		"primary key", "secondary key", "license key", "encryption key", "tls key", "psk", "connection string", "dsn",
		"kubeconfig", "dockerconfigjson", "auth string", "authorization header", "last applied configuration",
	}
	// referenceWords, at the end of such a key, say that it tells of a secret and does not hold one.
	referenceWords = []string{
		"name", "ref", "reference", "id", "arn", "path", "file", "type", "version", "length", "ttl", "policy", "mode",
		"enabled", "endpoint", "issuer", "audience", "validity", "expiration", "rotation", "provider", "second", "day",
		"http token", "image pull secret",
	}
	// A type with a secretTypeWord in its name keeps its secret under a payloadKey.
	secretTypeWords = []string{"secret", "password", "parameter", "token", "key"}
	payloadKeys     = []string{"data", "stringData", "binaryData", "value", "values", "result", "payload", "plaintext", "content"}

	// orderedKeys hold lists whose order changes what they do.
	orderedKeys = []string{
		"args", "command", "commands", "entryPoint", "entrypoint", "initContainers", "envFrom",
		"layers", "steps", "stages", "middlewares", "orderedCacheBehaviors", "orderedPlacementStrategies",
	}
	// weightyKeys hold selectors, which select everything when they are empty.
	weightyKeys = []string{"namespaceSelector", "podSelector"}
)

// converter turns decoded JSON into values, and tells the scrubber of each secret that it meets.
type converter struct {
	scrubber *scrubber
	// secretKeys remembers verdicts, since keys repeat from resource to resource.
	secretKeys map[string]bool
}

func newConverter(scrubber *scrubber) *converter {
	return &converter{scrubber: scrubber, secretKeys: map[string]bool{}}
}

// properties converts a resource's inputs or outputs, less the provider's own bookkeeping.
func (c *converter) properties(resourceType string, raw map[string]any) *value {
	typeName := resourceType[strings.LastIndexByte(resourceType, ':')+1:]
	holdsSecret := propertypath.WordsOf(typeName).HasAny(secretTypeWords) && !strings.HasSuffix(typeName, "Group")

	converted := &value{kind: object, fields: map[string]*value{}}
	for key, field := range raw {
		if field != nil && !strings.HasPrefix(key, "__") {
			converted.fields[key] = c.convert(key, field, holdsSecret && slices.Contains(payloadKeys, key))
		}
	}
	return converted
}

func (c *converter) convert(key string, raw any, secret bool) *value {
	secret = secret || c.isSecretKey(key)
	switch raw := raw.(type) {
	case map[string]any:
		return c.convertMap(key, raw, secret)
	case []any:
		converted := &value{kind: list, items: make([]*value, len(raw)), ordered: slices.Contains(orderedKeys, key)}
		for i, item := range raw {
			converted.items[i] = c.convert("", item, secret)
		}
		return converted
	case string:
		if raw == plugin.UnknownStringValue {
			return &value{kind: unknown}
		}
		if secret {
			c.scrubber.learn(raw)
		}
		// Pulumi itself blanks the configuration's secrets wherever they turn up.
		if raw == "[secret]" {
			return &value{kind: blinded}
		}
		return &value{kind: scalar, plain: raw, secret: secret}
	case float64:
		return &value{kind: scalar, plain: raw, secret: secret}
	default:
		return &value{kind: scalar, plain: raw}
	}
}

func (c *converter) convertMap(key string, raw map[string]any, secret bool) *value {
	if raw[sig.Key] == sig.Secret {
		var plain any
		if encoded, shown := raw["plaintext"].(string); shown && json.Unmarshal([]byte(encoded), &plain) == nil {
			c.convert("", plain, true)
		}
		return &value{kind: blinded}
	}

	// In {name: DB_PASSWORD, value: …} it is the name that says secret.
	secretPair := false
	for _, nameKey := range []string{"name", "Name", "key", "Key"} {
		name, _ := raw[nameKey].(string)
		secretPair = secretPair || c.isSecretKey(name)
	}
	converted := &value{kind: object, fields: make(map[string]*value, len(raw)), weighty: slices.Contains(weightyKeys, key)}
	for key, field := range raw {
		if field != nil && key != "__defaults" && key != sig.Key {
			converted.fields[key] = c.convert(key, field, secret || secretPair && strings.EqualFold(key, "value"))
		}
	}
	return converted
}

func (c *converter) isSecretKey(key string) bool {
	const longestKey, mostKeys = 256, 10_000
	verdict, known := c.secretKeys[key]
	if !known {
		verdict = namesSecret(key[max(len(key)-longestKey, 0):])
		if len(key) <= longestKey && len(c.secretKeys) < mostKeys {
			c.secretKeys[key] = verdict
		}
	}
	return verdict
}

// namesSecret reports whether a key, or a variable's name, says that its value is secret.
func namesSecret(name string) bool {
	words := propertypath.WordsOf(name)
	if !words.HasAny(secretWords) {
		return false
	}
	return !slices.ContainsFunc(referenceWords, func(phrase string) bool {
		ending := words[max(len(words)-strings.Count(phrase, " ")-1, 0):]
		return ending.HasAny([]string{phrase})
	})
}

// hasMarkedSecret reports whether Pulumi has withheld anything in decoded JSON.
func hasMarkedSecret(raw any) bool {
	switch raw := raw.(type) {
	case []any:
		return slices.ContainsFunc(raw, hasMarkedSecret)
	case map[string]any:
		for key, field := range raw {
			if key == sig.Key && field == sig.Secret || hasMarkedSecret(field) {
				return true
			}
		}
	}
	return false
}
