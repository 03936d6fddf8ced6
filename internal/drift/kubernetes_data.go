package drift

// What is known of Kubernetes and its controllers. Names and types take * wildcards.

// filledByOperators are maps that an object is often made empty for. A key there is always drift only if a person's tool wrote it.
var filledByOperators = []typedPath{
	{"kubernetes:core/v1:ConfigMap", "data"},
	{"kubernetes:core/v1:ConfigMap", "binaryData"},
	{"kubernetes:core/v1:Secret", "data"},
}

// grantingKeys are labels and annotations that grant or enforce something.
var grantingKeys = []string{
	// Admission.
	"pod-security.kubernetes.io/*", "*.security.beta.kubernetes.io/*", "*security.alpha.kubernetes.io/*",
	"scheduler.alpha.kubernetes.io/*", "admission.gatekeeper.sh/*", "admissions.enforcer/*", "policy.sigstore.dev/*",
	// Identity and access.
	"*/role-arn", "iam.amazonaws.com/*", "iam.gke.io/*", "azure.workload.identity/*", "aadpodidbinding",
	"vault.hashicorp.com/*", "*/aggregate-to-*", "rbac.authorization.kubernetes.io/*",
	"*/reflection-allowed*", "*/replication-allowed*", "*/replicate-to*", "cert-manager.io/inject-*",
	// Who reaches an Ingress, and what it runs.
	"*/auth-*", "*-auth", "*-auth-*", "*-snippet", "*-snippets", "*source-range*", "*/allow-list", "*/allowlist*", "*cors*",
	"*.ingress.kubernetes.io/*ssl*", "*.ingress.kubernetes.io/*modsecurity*", "*.ingress.kubernetes.io/*waf*",
	"*.ingress.kubernetes.io/*redirect*", "*.ingress.kubernetes.io/mirror-*", "*.ingress.kubernetes.io/server-alias",
	"*.ingress.kubernetes.io/satisfy", "*.ingress.kubernetes.io/router.*", "*.ingress.kubernetes.io/actions.*",
	"*.ingress.kubernetes.io/scheme", "*.ingress.kubernetes.io/inbound-cidrs", "*.ingress.kubernetes.io/listen-ports",
	"konghq.com/plugins", "kubernetes.io/ingress.class", "kubernetes.io/ingress.allow-http",
	// Who reaches a load balancer or a pod.
	"*load-balancer-internal*", "*load-balancer-scheme", "*load-balancer-type", "*security-groups", "*-allowed-ip-ranges",
	"k8s.v1.cni.cncf.io/networks",
	// Whether a service mesh guards a workload.
	"istio-injection", "istio.io/dataplane-mode", "sidecar.istio.io/inject", "traffic.sidecar.istio.io/*",
	"linkerd.io/inject", "config.linkerd.io/skip-*", "config.linkerd.io/default-inbound-policy",
}

var (
	containerLists = []string{"containers", "initContainers", "ephemeralContainers"}
	// podSecurityFields are High anywhere in a spec.
	podSecurityFields = []string{"volumes", "ports", "hostUsers", "httpGet.host", "tcpSocket.host"}
)

// controller lists fields that a controller writes by design.
type controller struct {
	// writers are its field managers. The API server has none.
	writers      []string
	types, paths []string
	// item, if set, must match the names of the list items that the path goes through.
	item string
	// undeclaredOnly leaves a field that the program declares as drift.
	undeclaredOnly bool
}

var (
	anyType   = []string{"*"}
	workloads = []string{"kubernetes:apps/*", "kubernetes:argoproj.io/*:Rollout"}
	services  = []string{"kubernetes:core/v1:Service"}
	webhooks  = []string{"kubernetes:admissionregistration.k8s.io/*WebhookConfiguration"}
	// k3s and MicroK8s run the whole control plane in one program.
	controllerManager = []string{"kube-controller-manager", "k3s", "kubelite"}
	caBundleTypes     = []string{webhooks[0], "kubernetes:apiextensions.k8s.io/*", "kubernetes:apiregistration.k8s.io/*"}
	caBundles         = []string{"webhooks[*].clientConfig.caBundle", "spec.conversion.webhook.clientConfig.caBundle", "spec.caBundle"}
)

var controllers = []controller{
	// Kubernetes.
	{
		types: services, undeclaredOnly: true,
		paths: []string{"spec.clusterIP", "spec.clusterIPs", "spec.ports[*].nodePort", "spec.healthCheckNodePort"},
	},
	{writers: controllerManager, types: anyType, paths: []string{"spec.replicas"}},
	{writers: controllerManager, types: []string{"kubernetes:core/v1:PersistentVolumeClaim"}, paths: []string{"spec.volumeName", "spec.storageClassName"}},
	{
		writers: append([]string{"kube-scheduler"}, controllerManager...),
		types:   []string{"kubernetes:core/v1:PersistentVolume"}, paths: []string{"spec.claimRef"},
	},
	{writers: controllerManager, types: []string{"kubernetes:core/v1:ServiceAccount"}, paths: []string{"secrets"}},
	{
		writers: append([]string{"clusterrole-aggregation-controller"}, controllerManager...),
		types:   []string{"kubernetes:rbac.authorization.k8s.io/*:ClusterRole"}, paths: []string{"rules"},
	},
	{writers: []string{"kube-scheduler"}, types: []string{"kubernetes:core/v1:Pod"}, paths: []string{"spec.nodeName"}},

	// Autoscalers. On GKE the horizontal one runs in vpa-recommender.
	{writers: []string{"keda", "vpa-recommender"}, types: anyType, paths: []string{"spec.replicas"}},

	// Certificates: cert-manager, and the operators that issue their own.
	{
		writers: []string{"cainjector", "cert-manager-cainjector", "kube-webhook-certgen", "keda", "gatekeeper", "service-ca-operator"},
		types:   caBundleTypes, paths: caBundles,
	},

	// Argo Rollouts.
	{writers: []string{"rollouts-controller"}, types: services, paths: []string{"spec.selector.rollouts-pod-template-hash"}},
	{writers: []string{"rollouts-controller"}, types: workloads, paths: []string{"spec.replicas"}},
	{
		writers: []string{"rollouts-controller"},
		types:   []string{"kubernetes:networking.istio.io/*", "kubernetes:gateway.networking.k8s.io/*Route"},
		paths: []string{
			"spec.*[*].route[*].weight", "spec.subsets[*].labels.rollouts-pod-template-hash", "spec.rules[*].backendRefs[*].weight",
		},
	},
	{
		writers: []string{"rollouts-controller"}, types: []string{"kubernetes:*:Ingress"},
		paths: []string{`metadata.annotations["alb.ingress.kubernetes.io/actions.*"]`},
	},

	// Reloader.
	{writers: []string{"Reloader"}, types: workloads, paths: []string{"spec.template.spec.containers[*].env"}, item: "*, env STAKATER_*"},
	{
		writers: []string{"Reloader"}, types: workloads,
		paths: []string{"spec.paused", `spec.template.metadata.annotations["reloader.stakater.com/*"]`},
	},

	// Istio.
	{writers: []string{"pilot-discovery"}, types: webhooks, paths: []string{"webhooks[*].clientConfig.caBundle", "webhooks[*].failurePolicy"}},

	// AKS and OpenShift.
	{writers: []string{"admissionsenforcer"}, types: webhooks, paths: []string{"webhooks[*].namespaceSelector"}},
	{
		writers: []string{"openshift-controller-manager", "openshift.io/image-registry-pull-secrets*"},
		types:   []string{"kubernetes:core/v1:ServiceAccount"}, paths: []string{"secrets", "imagePullSecrets"}, item: "*-dockercfg-*",
	},
	{
		writers: []string{"pod-security-admission-label-synchronization-controller"}, types: []string{"kubernetes:core/v1:Namespace"},
		paths: []string{`metadata.labels["pod-security.kubernetes.io/*"]`}, undeclaredOnly: true,
	},
}
