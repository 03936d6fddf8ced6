name: shop
runtime: yaml
description: A small web shop on AWS, written for moto. Every value here is made up.

variables:
  ec2Trust:
    fn::toJSON:
      Version: "2012-10-17"
      Statement:
        - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}
  anywhere: [{protocol: "-1", fromPort: 0, toPort: 0, cidrBlocks: [0.0.0.0/0]}]

resources:
  # Network
  vpc:
    type: aws:Vpc
    properties: {cidrBlock: 10.0.0.0/16, enableDnsHostnames: true, tags: {Name: shop}}
  publicSubnet:
    type: aws:Subnet
    properties: {vpcId: "${vpc.id}", cidrBlock: 10.0.1.0/24, availabilityZone: us-east-1a, mapPublicIpOnLaunch: true, tags: {Name: public}}
  privateSubnet:
    type: aws:Subnet
    properties: {vpcId: "${vpc.id}", cidrBlock: 10.0.2.0/24, availabilityZone: us-east-1b, tags: {Name: private}}
  gateway:
    type: aws:InternetGateway
    properties: {vpcId: "${vpc.id}"}
  publicRoutes: # routes inline
    type: aws:RouteTable
    properties:
      vpcId: ${vpc.id}
      routes: [{cidrBlock: 0.0.0.0/0, gatewayId: "${gateway.id}"}]
  privateRoutes: # routes as resources of their own
    type: aws:RouteTable
    properties: {vpcId: "${vpc.id}"}
  officeRoute:
    type: aws:Route
    properties: {routeTableId: "${privateRoutes.id}", destinationCidrBlock: 198.51.100.0/24, gatewayId: "${gateway.id}"}
  publicAssociation:
    type: aws:RouteTableAssociation
    properties: {subnetId: "${publicSubnet.id}", routeTableId: "${publicRoutes.id}"}
  privateAssociation:
    type: aws:RouteTableAssociation
    properties: {subnetId: "${privateSubnet.id}", routeTableId: "${privateRoutes.id}"}

  webSg: # rules inline
    type: aws:SecurityGroup
    properties:
      name: web
      vpcId: ${vpc.id}
      ingresses:
        - {protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [0.0.0.0/0], description: https}
        - {protocol: tcp, fromPort: 80, toPort: 80, cidrBlocks: [0.0.0.0/0], description: http}
      egresses: ${anywhere}
  bastionSg: # rules inline
    type: aws:SecurityGroup
    properties:
      name: bastion
      vpcId: ${vpc.id}
      ingresses:
        - {protocol: tcp, fromPort: 22, toPort: 22, cidrBlocks: [198.51.100.0/24, 192.0.2.0/24]}
      egresses: ${anywhere}
  dbSg: # rules as resources of their own, as the provider's manual advises
    type: aws:SecurityGroup
    properties: {name: db, vpcId: "${vpc.id}"}
  dbFromVpc:
    type: aws:VpcSecurityGroupIngressRule
    properties: {securityGroupId: "${dbSg.id}", ipProtocol: tcp, fromPort: 5432, toPort: 5432, cidrIpv4: 10.0.0.0/16}
  cacheSg: # the older rule resource
    type: aws:SecurityGroup
    properties: {name: cache, vpcId: "${vpc.id}"}
  cacheFromVpc:
    type: aws:SecurityGroupRule
    properties: {securityGroupId: "${cacheSg.id}", type: ingress, protocol: tcp, fromPort: 6379, toPort: 6379, cidrBlocks: [10.0.0.0/16]}

  dbOut:
    type: aws:VpcSecurityGroupEgressRule
    properties: {securityGroupId: "${dbSg.id}", ipProtocol: "-1", cidrIpv6: "2001:db8::/32"}
  sharedSg: # rules inline, and one as a resource too
    type: aws:SecurityGroup
    properties:
      name: shared
      vpcId: ${vpc.id}
      ingresses: [{protocol: tcp, fromPort: 443, toPort: 443, cidrBlocks: [10.0.0.0/16]}]
  sharedFromOffice:
    type: aws:VpcSecurityGroupIngressRule
    properties: {securityGroupId: "${sharedSg.id}", ipProtocol: tcp, fromPort: 443, toPort: 443, cidrIpv4: 198.51.100.0/24}
  acl:
    type: aws:NetworkAcl
    properties: {vpcId: "${vpc.id}"}
  aclFromVpc:
    type: aws:NetworkAclRule
    properties: {networkAclId: "${acl.id}", ruleNumber: 100, protocol: tcp, ruleAction: allow, cidrBlock: 10.0.0.0/16, fromPort: 443, toPort: 443}

  # Identity
  appRole: # policies as resources of their own
    type: aws:IamRole
    properties: {name: app, assumeRolePolicy: "${ec2Trust}"}
  appReadsAssets:
    type: aws:IamRolePolicy
    properties:
      name: read-assets
      role: ${appRole.name}
      policy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - {Sid: Read, Effect: Allow, Action: ["s3:GetObject", "s3:ListBucket"], Resource: ["${assets.arn}", "${assets.arn}/*"]}
  appPolicy:
    type: aws:IamPolicy
    properties:
      name: app-queue
      policy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - {Sid: Consume, Effect: Allow, Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"], Resource: "arn:aws:sqs:us-east-1:123456789012:orders"}
            - {Sid: Table, Effect: Allow, Action: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Query"], Resource: "arn:aws:dynamodb:us-east-1:123456789012:table/carts"}
  appQueueAttachment:
    type: aws:IamRolePolicyAttachment
    properties: {role: "${appRole.name}", policyArn: "${appPolicy.arn}"}
  appSsmAttachment:
    type: aws:IamRolePolicyAttachment
    properties: {role: "${appRole.name}", policyArn: "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"}
  appProfile:
    type: aws:IamInstanceProfile
    properties: {name: app, role: "${appRole.name}"}
  ciRole: # policies inline
    type: aws:IamRole
    properties:
      name: ci
      assumeRolePolicy: |
        {
          "Version": "2012-10-17",
          "Statement": [{
            "Effect": "Allow",
            "Principal": {"AWS": ["arn:aws:iam::111111111111:root", "arn:aws:iam::222222222222:root"]},
            "Action": "sts:AssumeRole"
          }]
        }
      managedPolicyArns: ["arn:aws:iam::aws:policy/ReadOnlyAccess"]
      inlinePolicies:
        - name: deploy
          policy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"ecs:UpdateService","Resource":"*"}]}'
  ciSsmAttachment: # a second owner of that role's policies
    type: aws:IamRolePolicyAttachment
    properties: {role: "${ciRole.name}", policyArn: "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"}
  functionRole:
    type: aws:IamRole
    properties:
      name: function
      assumeRolePolicy: '{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"lambda.amazonaws.com"}}]}'

  # Compute
  checkout:
    type: aws:LambdaFunction
    properties:
      functionName: checkout
      role: ${functionRole.arn}
      runtime: python3.12
      handler: main.handle
      filename: code.zip
      environment: {variables: {MODE: live, STRIPE_KEY: CANARY-stripe-first}}
  web:
    type: aws:Instance
    properties:
      ami: ami-1e749f67
      instanceType: t3.micro
      subnetId: ${publicSubnet.id}
      vpcSecurityGroupIds: ["${webSg.id}"]
      iamInstanceProfile: ${appProfile.name}
      userData: "#!/bin/sh\necho hello\n"
      tags: {Name: web, Owner: shop-team}
  worker:
    type: aws:Instance
    properties:
      ami: ami-1e749f67
      instanceType: t3.micro
      subnetId: ${privateSubnet.id}
      vpcSecurityGroupIds: ["${cacheSg.id}"]
      tags: {Name: worker}
  template:
    type: aws:LaunchTemplate
    properties: {name: shop, imageId: ami-1e749f67, instanceType: t3.small}
  fleet:
    type: aws:AutoscalingGroup
    properties:
      name: fleet
      minSize: 1
      maxSize: 4
      desiredCapacity: 2
      vpcZoneIdentifiers: ["${publicSubnet.id}", "${privateSubnet.id}"]
      launchTemplate: {id: "${template.id}", version: "1"}
      waitForCapacityTimeout: "0"
  task:
    type: aws:EcsTaskDefinition
    properties:
      family: shop
      containerDefinitions:
        fn::toJSON:
          - {name: app, image: "example.test/shop:1", memory: 256, portMappings: [{containerPort: 8080}], environment: [{name: MODE, value: live}, {name: COLOR, value: blue}]}

  # Data
  key:
    type: aws:KmsKey
    properties: {description: shop, enableKeyRotation: true, deletionWindowInDays: 7}
  assets:
    type: aws:S3Bucket
    properties: {bucket: shop-assets, tags: {Owner: shop-team, CostCenter: "42"}}
  assetsPolicy:
    type: aws:S3BucketPolicy
    properties:
      bucket: ${assets.id}
      policy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - Sid: OnlyTLS
              Effect: Deny
              Principal: "*"
              Action: "s3:*"
              Resource: ["${assets.arn}", "${assets.arn}/*"]
              Condition: {Bool: {"aws:SecureTransport": "false"}}
            - {Sid: App, Effect: Allow, Principal: {AWS: "${appRole.arn}"}, Action: "s3:GetObject", Resource: "${assets.arn}/*"}
  assetsBlock:
    type: aws:S3BucketPublicAccessBlock
    properties: {bucket: "${assets.id}", blockPublicAcls: true, blockPublicPolicy: true, ignorePublicAcls: true, restrictPublicBuckets: true}
  assetsVersioning:
    type: aws:S3BucketVersioning
    properties: {bucket: "${assets.id}", versioningConfiguration: {status: Enabled}}
  assetsEncryption:
    type: aws:S3BucketServerSideEncryptionConfiguration
    properties:
      bucket: ${assets.id}
      rules: [{applyServerSideEncryptionByDefault: {sseAlgorithm: "aws:kms", kmsMasterKeyId: "${key.arn}"}}]
  backups: # no policy, no tags of its own
    type: aws:S3Bucket
    properties: {bucket: shop-backups}
  orders:
    type: aws:SqsQueue
    properties: {name: orders, visibilityTimeoutSeconds: 60}
  alerts:
    type: aws:SnsTopic
    properties: {name: alerts}
  carts:
    type: aws:DynamodbTable
    properties:
      name: carts
      billingMode: PAY_PER_REQUEST
      hashKey: id
      attributes: [{name: id, type: S}]
      pointInTimeRecovery: {enabled: true}
      deletionProtectionEnabled: true
  logLevel:
    type: aws:SsmParameter
    properties: {name: /shop/log-level, type: String, value: info}
  apiToken:
    type: aws:SsmParameter
    properties: {name: /shop/api-token, type: SecureString, value: {fn::secret: CANARY-ssm-first}}
  dbSecret:
    type: aws:SecretsmanagerSecret
    properties: {name: shop/db, recoveryWindowInDays: 0}
  dbSecretValue:
    type: aws:SecretsmanagerSecretVersion
    properties: {secretId: "${dbSecret.id}", secretString: {fn::secret: CANARY-sm-first}}
  logs:
    type: aws:CloudwatchLogGroup
    properties: {name: /shop/app, retentionInDays: 365, tags: {Owner: shop-team}}
