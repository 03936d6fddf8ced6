package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"

	"plumbline.dev/plumbline/internal/runner/cluster"
	"plumbline.dev/plumbline/internal/runner/kubernetes"
	"plumbline.dev/plumbline/internal/runner/value"
)

// reader reads the Kubernetes objects behind the resources of an exported state.
type reader struct {
	converter *converter
	// facts is nil if the state could not be exported.
	facts   *stateFacts
	dir     string
	clients map[string]*cluster.Client
}

func newReader(c *collector, facts *stateFacts, dir string) *reader {
	return &reader{converter: c.converter, facts: facts, dir: dir, clients: map[string]*cluster.Client{}}
}

// object is a resource's own Kubernetes object, or one of a Release's.
type object struct {
	kind kubernetes.Type
	// name is empty for a resource's own object.
	name string
	// declared is the program's inputs or the chart's manifest. deployed is the state's outputs, which a Release's object lacks.
	declared, deployed *value.Value
	// withheld is deployed as Pulumi masks it.
	withheld *value.Value
	// version is that of the record that a Release's object comes from.
	version string

	client  *cluster.Client
	context string
	at      cluster.Location
	// err is why the object cannot be found in its cluster.
	err error
}

var errNoState = errors.New("the stack's state could not be exported, so the object cannot be compared in full")

// objectsOf lists the objects of a resource, without reading them.
func (r *reader) objectsOf(ctx context.Context, urn string) ([]object, error) {
	if r.facts == nil || r.facts.resources[urn].URN == "" {
		return nil, errNoState
	}
	resource := r.facts.resources[urn]
	provider := r.converter.revealed(kubernetes.ProviderType, r.facts.resources[providerURN(resource.Provider)].Inputs)
	client, err := r.connect(resource.Provider, provider)
	if err != nil {
		return nil, err
	}
	own := object{
		kind: kubernetes.Type(resource.Type), client: client, context: provider.Field("context").Text(),
		declared: r.converter.revealed(resource.Type, withSchemaKeys(resource.Inputs)),
		deployed: r.converter.revealed(resource.Type, withSchemaKeys(resource.Outputs)),
		withheld: r.converter.properties(resource.Type, resource.Outputs),
	}
	if own.kind.IsRelease() {
		return r.objectsOfRelease(ctx, own, provider)
	}
	own.locate(ctx, own.deployed, "")
	return []object{own}, nil
}

func (r *reader) connect(reference string, inputs *value.Value) (client *cluster.Client, err error) {
	if client = r.clients[reference]; client != nil {
		return client, nil
	}
	kubeconfig := inputs.Field("kubeconfig")
	provider := cluster.Provider{
		Kubeconfig: kubeconfig.Text(), Context: inputs.Field("context").Text(), Cluster: inputs.Field("cluster").Text(), Dir: r.dir,
	}
	if kubeconfig.Is(value.Object) {
		provider.Kubeconfig = kubeconfig.UnmaskedJSON()
	}
	if client, err = cluster.Connect(provider); err == nil {
		r.clients[reference] = client
	}
	return client, err
}

func (o *object) locate(ctx context.Context, content *value.Value, defaultNamespace string) {
	metadata := content.Field("metadata")
	o.at, o.err = o.client.Locate(ctx, content.Field("apiVersion").Text(), content.Field("kind").Text(),
		cmp.Or(metadata.Field("namespace").Text(), defaultNamespace), metadata.Field("name").Text())
}

func (r *reader) objectsOfRelease(ctx context.Context, own object, provider *value.Value) (objects []object, err error) {
	settings := struct{ Driver string }{os.Getenv("PULUMI_K8S_HELM_DRIVER")}
	// A provider's settings are a map, or JSON text. Without any, the variable stands.
	encoded := provider.Field("helmReleaseSettings")
	_ = json.Unmarshal([]byte(cmp.Or(encoded.Text(), encoded.UnmaskedJSON())), &settings)

	status := own.deployed.Field("status")
	release := cluster.Release{
		Driver: settings.Driver, Namespace: status.Field("namespace").Text(), Name: status.Field("name").Text(),
		Revision: status.Field("revision").UnmaskedJSON(),
	}
	manifest, err := own.client.Manifest(ctx, release)
	if err != nil {
		return nil, err
	}
	for _, hook := range manifest.Hooks {
		r.converter.properties(typeOf(hook), hook)
	}
	for _, raw := range manifest.Objects {
		o := object{kind: kubernetes.Type(typeOf(raw)), version: manifest.Version, client: own.client, context: own.context}
		o.declared = r.converter.properties(string(o.kind), raw)
		o.locate(ctx, o.declared, release.Namespace)
		metadata := o.declared.Field("metadata")
		o.name = o.declared.Field("kind").Text() + "/" + strings.TrimPrefix(o.at.Namespace+"/", "/") + metadata.Field("name").Text()
		// The location has the namespace. Some charts give one to a kind that has none.
		o.declared = o.declared.With("metadata", metadata.Without("namespace"))
		objects = append(objects, o)
	}
	return objects, nil
}

// typeOf gives the Pulumi type that an object would have as a resource.
func typeOf(raw map[string]any) string {
	apiVersion, _ := raw["apiVersion"].(string)
	kind, _ := raw["kind"].(string)
	if !strings.Contains(apiVersion, "/") {
		apiVersion = "core/" + apiVersion
	}
	return kubernetes.TypePrefix + apiVersion + ":" + kind
}

var schemaKey = regexp.MustCompile(`"x_kubernetes_[a-z_]+\\?":`)

// withSchemaKeys spells x-kubernetes-* keys as the API server does. The state has them with underscores.
func withSchemaKeys(properties map[string]any) (respelled map[string]any) {
	encoded, _ := json.Marshal(properties) // it was decoded from JSON
	_ = json.Unmarshal([]byte(schemaKey.ReplaceAllStringFunc(string(encoded), strings.NewReplacer("_", "-").Replace)), &respelled)
	return respelled
}

// read gives the live object, or nil if it is gone.
func (r *reader) read(ctx context.Context, o object) (*value.Value, error) {
	if o.err != nil {
		return nil, o.err
	}
	raw, err := o.client.Get(ctx, o.at)
	if raw == nil {
		return nil, err
	}
	return r.converter.properties(string(o.kind), raw), nil
}
