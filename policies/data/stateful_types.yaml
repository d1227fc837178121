# Resource types whose deletion or replacement loses data or other resources:
# Pulumi type token -> what is lost.
#
# Matches are exact and case-sensitive. List only the resource that holds the
# data: a bucket but not its policy, an Aurora cluster but not its instances.

# AWS Classic, v6 and v7
"aws:backup/logicallyAirGappedVault:LogicallyAirGappedVault": backup vault
"aws:backup/vault:Vault": backup vault
"aws:cloudhsmv2/cluster:Cluster": hsm cluster
"aws:cloudsearch/domain:Domain": search domain
"aws:codecommit/repository:Repository": repository
"aws:cognito/userPool:UserPool": user pool
"aws:docdb/cluster:Cluster": database cluster
"aws:docdb/elasticCluster:ElasticCluster": database cluster
"aws:dsql/cluster:Cluster": database cluster
"aws:dynamodb/table:Table": table
"aws:ebs/snapshot:Snapshot": backup
"aws:ebs/volume:Volume": disk
"aws:ecr/repository:Repository": registry
"aws:ecrpublic/repository:Repository": registry
"aws:efs/fileSystem:FileSystem": file system
"aws:eks/cluster:Cluster": cluster
"aws:elasticache/cluster:Cluster": cache
"aws:elasticache/replicationGroup:ReplicationGroup": cache
"aws:elasticache/serverlessCache:ServerlessCache": cache
"aws:elasticsearch/domain:Domain": search domain
"aws:fsx/lustreFileSystem:LustreFileSystem": file system
"aws:fsx/ontapFileSystem:OntapFileSystem": file system
"aws:fsx/ontapVolume:OntapVolume": volume
"aws:fsx/openZfsFileSystem:OpenZfsFileSystem": file system
"aws:fsx/openZfsVolume:OpenZfsVolume": volume
"aws:fsx/windowsFileSystem:WindowsFileSystem": file system
"aws:glacier/vault:Vault": archive vault
"aws:keyspaces/keyspace:Keyspace": keyspace
"aws:keyspaces/table:Table": table
"aws:kinesis/stream:Stream": stream
"aws:kinesis/videoStream:VideoStream": stream
"aws:kms/externalKey:ExternalKey": key
"aws:kms/key:Key": key
"aws:kms/replicaExternalKey:ReplicaExternalKey": key
"aws:kms/replicaKey:ReplicaKey": key
"aws:lightsail/bucket:Bucket": bucket
"aws:lightsail/database:Database": database
"aws:lightsail/disk:Disk": disk
"aws:memorydb/cluster:Cluster": database cluster
"aws:msk/cluster:Cluster": cluster
"aws:msk/serverlessCluster:ServerlessCluster": cluster
"aws:msk/topic:Topic": topic
"aws:neptune/cluster:Cluster": database cluster
"aws:neptunegraph/graph:Graph": database
"aws:opensearch/domain:Domain": search domain
"aws:opensearch/serverlessCollection:ServerlessCollection": search collection
"aws:organizations/account:Account": account
"aws:qldb/ledger:Ledger": ledger
"aws:rds/cluster:Cluster": database cluster
"aws:rds/clusterSnapshot:ClusterSnapshot": backup
"aws:rds/instance:Instance": database
"aws:rds/snapshot:Snapshot": backup
"aws:redshift/cluster:Cluster": warehouse
"aws:redshiftserverless/namespace:Namespace": warehouse
"aws:s3/bucket:Bucket": bucket
"aws:s3/bucketV2:BucketV2": bucket
"aws:s3/directoryBucket:DirectoryBucket": bucket
"aws:s3/vectorsVectorBucket:VectorsVectorBucket": bucket
"aws:s3tables/table:Table": table
"aws:s3tables/tableBucket:TableBucket": bucket
"aws:secretsmanager/secret:Secret": secret
"aws:timestreaminfluxdb/dbCluster:DbCluster": database cluster
"aws:timestreaminfluxdb/dbInstance:DbInstance": database
"aws:timestreamwrite/database:Database": database
"aws:timestreamwrite/table:Table": table

# AWS Cloud Control
"aws-native:backup:BackupVault": backup vault
"aws-native:backup:LogicallyAirGappedBackupVault": backup vault
"aws-native:cassandra:Keyspace": keyspace
"aws-native:cassandra:Table": table
"aws-native:cloudhsm:Cluster": hsm cluster
"aws-native:cognito:UserPool": user pool
"aws-native:docdbelastic:Cluster": database cluster
"aws-native:dsql:Cluster": database cluster
"aws-native:dynamodb:GlobalTable": table
"aws-native:dynamodb:Table": table
"aws-native:ec2:Volume": disk
"aws-native:ecr:Repository": registry
"aws-native:efs:FileSystem": file system
"aws-native:eks:Cluster": cluster
"aws-native:elasticache:CacheCluster": cache
"aws-native:elasticache:ReplicationGroup": cache
"aws-native:elasticache:ServerlessCache": cache
"aws-native:fsx:Volume": volume
"aws-native:kinesis:Stream": stream
"aws-native:kinesisvideo:Stream": stream
"aws-native:kms:Key": key
"aws-native:kms:ReplicaKey": key
"aws-native:lightsail:Bucket": bucket
"aws-native:lightsail:Database": database
"aws-native:lightsail:Disk": disk
"aws-native:memorydb:Cluster": database cluster
"aws-native:msk:Cluster": cluster
"aws-native:msk:ServerlessCluster": cluster
"aws-native:msk:Topic": topic
"aws-native:neptune:DbCluster": database cluster
"aws-native:neptunegraph:Graph": database
"aws-native:opensearchserverless:Collection": search collection
"aws-native:opensearchservice:Domain": search domain
"aws-native:organizations:Account": account
"aws-native:rds:ClusterSnapshot": backup
"aws-native:rds:DbCluster": database cluster
"aws-native:rds:DbInstance": database
"aws-native:rds:DbSnapshot": backup
"aws-native:redshift:Cluster": warehouse
"aws-native:redshiftserverless:Namespace": warehouse
"aws-native:s3:Bucket": bucket
"aws-native:s3express:DirectoryBucket": bucket
"aws-native:s3tables:Table": table
"aws-native:s3tables:TableBucket": bucket
"aws-native:s3vectors:VectorBucket": bucket
"aws-native:secretsmanager:Secret": secret
"aws-native:timestream:Database": database
"aws-native:timestream:InfluxDbCluster": database cluster
"aws-native:timestream:InfluxDbInstance": database
"aws-native:timestream:Table": table

# Azure Classic
"azure:aadb2c/directory:Directory": user directory
"azure:compute/managedDisk:ManagedDisk": disk
"azure:compute/snapshot:Snapshot": backup
"azure:containerservice/kubernetesCluster:KubernetesCluster": cluster
"azure:containerservice/registry:Registry": registry
"azure:core/resourceGroup:ResourceGroup": resource group
"azure:core/subscription:Subscription": subscription
"azure:cosmosdb/account:Account": database account
"azure:cosmosdb/cassandraKeyspace:CassandraKeyspace": keyspace
"azure:cosmosdb/cassandraTable:CassandraTable": table
"azure:cosmosdb/gremlinDatabase:GremlinDatabase": database
"azure:cosmosdb/gremlinGraph:GremlinGraph": collection
"azure:cosmosdb/mongoCollection:MongoCollection": collection
"azure:cosmosdb/mongoDatabase:MongoDatabase": database
"azure:cosmosdb/postgresqlCluster:PostgresqlCluster": database cluster
"azure:cosmosdb/sqlContainer:SqlContainer": container
"azure:cosmosdb/sqlDatabase:SqlDatabase": database
"azure:cosmosdb/table:Table": table
"azure:dataprotection/backupVault:BackupVault": backup vault
"azure:eventhub/eventHub:EventHub": stream
"azure:eventhub/eventHubNamespace:EventHubNamespace": stream namespace
"azure:keyvault/key:Key": key
"azure:keyvault/keyVault:KeyVault": key vault
"azure:keyvault/managedHardwareSecurityModule:ManagedHardwareSecurityModule": key vault
"azure:kusto/cluster:Cluster": database cluster
"azure:kusto/database:Database": database
"azure:managedlustre/fileSystem:FileSystem": file system
"azure:managedredis/managedRedis:ManagedRedis": cache
"azure:mongocluster/mongoCluster:MongoCluster": database cluster
"azure:mariadb/database:Database": database
"azure:mariadb/server:Server": database server
"azure:mssql/database:Database": database
"azure:mssql/managedDatabase:ManagedDatabase": database
"azure:mssql/managedInstance:ManagedInstance": database server
"azure:mssql/server:Server": database server
"azure:mysql/database:Database": database
"azure:mysql/flexibleDatabase:FlexibleDatabase": database
"azure:mysql/flexibleServer:FlexibleServer": database server
"azure:mysql/server:Server": database server
"azure:netapp/volume:Volume": volume
"azure:postgresql/database:Database": database
"azure:postgresql/flexibleServer:FlexibleServer": database server
"azure:postgresql/flexibleServerDatabase:FlexibleServerDatabase": database
"azure:postgresql/server:Server": database server
"azure:recoveryservices/vault:Vault": backup vault
"azure:redhatopenshift/cluster:Cluster": cluster
"azure:redis/cache:Cache": cache
"azure:redis/enterpriseCluster:EnterpriseCluster": cache
"azure:search/service:Service": search service
"azure:sql/database:Database": database
"azure:sql/sqlServer:SqlServer": database server
"azure:storage/account:Account": storage account
"azure:storage/container:Container": container
"azure:storage/dataLakeGen2Filesystem:DataLakeGen2Filesystem": file system
"azure:storage/share:Share": file share
"azure:storage/table:Table": table
"azure:synapse/sqlPool:SqlPool": warehouse
"azure:synapse/workspace:Workspace": workspace

# Azure Native, v2 and v3. Write tokens without the API version: it is removed
# from the module before the lookup. v3 renamed documentdb to cosmosdb and split
# cache into redis and redisenterprise.
"azure-native:azureactivedirectory:B2CTenant": user directory
"azure-native:cache:Redis": cache
"azure-native:cache:RedisEnterprise": cache
"azure-native:compute:Disk": disk
"azure-native:compute:Snapshot": backup
"azure-native:containerregistry:Registry": registry
"azure-native:containerservice:ManagedCluster": cluster
"azure-native:cosmosdb:CassandraResourceCassandraKeyspace": keyspace
"azure-native:cosmosdb:CassandraResourceCassandraTable": table
"azure-native:cosmosdb:DatabaseAccount": database account
"azure-native:cosmosdb:GremlinResourceGremlinDatabase": database
"azure-native:cosmosdb:MongoDBResourceMongoDBCollection": collection
"azure-native:cosmosdb:MongoDBResourceMongoDBDatabase": database
"azure-native:cosmosdb:SqlResourceSqlContainer": container
"azure-native:cosmosdb:SqlResourceSqlDatabase": database
"azure-native:cosmosdb:TableResourceTable": table
"azure-native:dataprotection:BackupVault": backup vault
"azure-native:dbformariadb:Database": database
"azure-native:dbformariadb:Server": database server
"azure-native:dbformysql:Database": database
"azure-native:dbformysql:Server": database server
"azure-native:dbforpostgresql:Cluster": database cluster
"azure-native:dbforpostgresql:Database": database
"azure-native:dbforpostgresql:Server": database server
"azure-native:dbforpostgresql:ServerGroupCluster": database cluster
"azure-native:documentdb:CassandraResourceCassandraKeyspace": keyspace
"azure-native:documentdb:CassandraResourceCassandraTable": table
"azure-native:documentdb:DatabaseAccount": database account
"azure-native:documentdb:GremlinResourceGremlinDatabase": database
"azure-native:documentdb:MongoCluster": database cluster
"azure-native:documentdb:MongoDBResourceMongoDBCollection": collection
"azure-native:documentdb:MongoDBResourceMongoDBDatabase": database
"azure-native:documentdb:SqlResourceSqlContainer": container
"azure-native:documentdb:SqlResourceSqlDatabase": database
"azure-native:documentdb:TableResourceTable": table
"azure-native:eventhub:EventHub": stream
"azure-native:eventhub:Namespace": stream namespace
"azure-native:keyvault:Key": key
"azure-native:keyvault:ManagedHsm": key vault
"azure-native:keyvault:Vault": key vault
"azure-native:kusto:Cluster": database cluster
"azure-native:kusto:ReadWriteDatabase": database
"azure-native:mongocluster:MongoCluster": database cluster
"azure-native:netapp:CapacityPoolVolume": volume
"azure-native:netapp:Volume": volume
"azure-native:recoveryservices:Vault": backup vault
"azure-native:redhatopenshift:OpenShiftCluster": cluster
"azure-native:redis:Redis": cache
"azure-native:redisenterprise:RedisEnterprise": cache
"azure-native:resources:ResourceGroup": resource group
"azure-native:search:Service": search service
"azure-native:sql:Database": database
"azure-native:sql:ManagedDatabase": database
"azure-native:sql:ManagedInstance": database server
"azure-native:sql:Server": database server
"azure-native:storage:BlobContainer": container
"azure-native:storage:FileShare": file share
"azure-native:storage:StorageAccount": storage account
"azure-native:storage:Table": table
"azure-native:storagecache:AmlFilesystem": file system
"azure-native:synapse:SqlPool": warehouse
"azure-native:synapse:Workspace": workspace

# Google Cloud Classic
"gcp:alloydb/cluster:Cluster": database cluster
"gcp:artifactregistry/repository:Repository": registry
"gcp:backupdisasterrecovery/backupVault:BackupVault": backup vault
"gcp:bigquery/dataset:Dataset": dataset
"gcp:bigquery/table:Table": table
"gcp:bigtable/instance:Instance": database instance
"gcp:bigtable/table:Table": table
"gcp:compute/disk:Disk": disk
"gcp:compute/regionDisk:RegionDisk": disk
"gcp:compute/snapshot:Snapshot": backup
"gcp:container/cluster:Cluster": cluster
"gcp:filestore/instance:Instance": file system
"gcp:firebase/databaseInstance:DatabaseInstance": database
"gcp:firestore/database:Database": database
"gcp:identityplatform/tenant:Tenant": user pool
"gcp:kms/cryptoKey:CryptoKey": key
"gcp:kms/cryptoKeyVersion:CryptoKeyVersion": key version
"gcp:lustre/instance:Instance": file system
"gcp:managedkafka/cluster:Cluster": cluster
"gcp:managedkafka/topic:Topic": topic
"gcp:memorystore/instance:Instance": cache
"gcp:netapp/volume:Volume": volume
"gcp:organizations/project:Project": project
"gcp:redis/cluster:Cluster": cache
"gcp:redis/instance:Instance": cache
"gcp:secretmanager/regionalSecret:RegionalSecret": secret
"gcp:secretmanager/secret:Secret": secret
"gcp:spanner/database:Database": database
"gcp:spanner/instance:Instance": database instance
"gcp:sql/database:Database": database
"gcp:sql/databaseInstance:DatabaseInstance": database server
"gcp:storage/bucket:Bucket": bucket

# Google Cloud Native. Tokens keep their API version, so each version is listed.
"google-native:alloydb/v1:Cluster": database cluster
"google-native:alloydb/v1alpha:Cluster": database cluster
"google-native:alloydb/v1beta:Cluster": database cluster
"google-native:artifactregistry/v1:Repository": registry
"google-native:artifactregistry/v1beta1:Repository": registry
"google-native:artifactregistry/v1beta2:Repository": registry
"google-native:bigquery/v2:Dataset": dataset
"google-native:bigquery/v2:Table": table
"google-native:bigtableadmin/v2:Instance": database instance
"google-native:bigtableadmin/v2:Table": table
"google-native:cloudkms/v1:CryptoKey": key
"google-native:cloudkms/v1:CryptoKeyVersion": key version
"google-native:cloudresourcemanager/v1:Project": project
"google-native:cloudresourcemanager/v1beta1:Project": project
"google-native:cloudresourcemanager/v3:Project": project
"google-native:compute/alpha:Disk": disk
"google-native:compute/alpha:RegionDisk": disk
"google-native:compute/alpha:Snapshot": backup
"google-native:compute/beta:Disk": disk
"google-native:compute/beta:RegionDisk": disk
"google-native:compute/beta:Snapshot": backup
"google-native:compute/v1:Disk": disk
"google-native:compute/v1:RegionDisk": disk
"google-native:compute/v1:Snapshot": backup
"google-native:container/v1:Cluster": cluster
"google-native:container/v1beta1:Cluster": cluster
"google-native:file/v1:Instance": file system
"google-native:file/v1beta1:Instance": file system
"google-native:firebasedatabase/v1beta:Instance": database
"google-native:firestore/v1:Database": database
"google-native:identitytoolkit/v2:Tenant": user pool
"google-native:redis/v1:Cluster": cache
"google-native:redis/v1:Instance": cache
"google-native:redis/v1beta1:Cluster": cache
"google-native:redis/v1beta1:Instance": cache
"google-native:secretmanager/v1:Secret": secret
"google-native:secretmanager/v1beta1:Secret": secret
"google-native:spanner/v1:Database": database
"google-native:spanner/v1:Instance": database instance
"google-native:sqladmin/v1:Database": database
"google-native:sqladmin/v1:Instance": database server
"google-native:sqladmin/v1beta4:Database": database
"google-native:sqladmin/v1beta4:Instance": database server
"google-native:storage/v1:Bucket": bucket

# Kubernetes
"kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition": custom resource definition
"kubernetes:apiextensions.k8s.io/v1beta1:CustomResourceDefinition": custom resource definition
"kubernetes:core/v1:Namespace": namespace
"kubernetes:core/v1:PersistentVolume": volume
"kubernetes:core/v1:PersistentVolumeClaim": claim
"kubernetes:helm.sh/v3:Release": release

# Kubernetes operators, as kubernetes:GROUP/VERSION:Kind
"kubernetes:acid.zalan.do/v1:postgresql": database cluster
"kubernetes:app.redislabs.com/v1:RedisEnterpriseCluster": cache
"kubernetes:app.redislabs.com/v1alpha1:RedisEnterpriseDatabase": database
"kubernetes:cassandra.datastax.com/v1beta1:CassandraDatacenter": database cluster
"kubernetes:ceph.rook.io/v1:CephBlockPool": storage pool
"kubernetes:ceph.rook.io/v1:CephCluster": storage cluster
"kubernetes:ceph.rook.io/v1:CephFilesystem": file system
"kubernetes:ceph.rook.io/v1:CephObjectStore": object store
"kubernetes:clickhouse.altinity.com/v1:ClickHouseInstallation": database cluster
"kubernetes:crdb.cockroachlabs.com/v1alpha1:CrdbCluster": database cluster
"kubernetes:databases.spotahome.com/v1:RedisFailover": cache
"kubernetes:elasticsearch.k8s.elastic.co/v1:Elasticsearch": search cluster
"kubernetes:k8s.mariadb.com/v1alpha1:Database": database
"kubernetes:k8s.mariadb.com/v1alpha1:MariaDB": database server
"kubernetes:k8ssandra.io/v1alpha1:K8ssandraCluster": database cluster
"kubernetes:kafka.strimzi.io/v1:Kafka": cluster
"kubernetes:kafka.strimzi.io/v1:KafkaTopic": topic
"kubernetes:kafka.strimzi.io/v1beta2:Kafka": cluster
"kubernetes:kafka.strimzi.io/v1beta2:KafkaTopic": topic
"kubernetes:minio.min.io/v2:Tenant": object store
"kubernetes:mongodb.com/v1:MongoDB": database cluster
"kubernetes:mongodbcommunity.mongodb.com/v1:MongoDBCommunity": database cluster
"kubernetes:mysql.oracle.com/v2:InnoDBCluster": database cluster
"kubernetes:opensearch.opster.io/v1:OpenSearchCluster": search cluster
"kubernetes:opensearch.org/v1:OpenSearchCluster": search cluster
"kubernetes:pgv2.percona.com/v2:PerconaPGCluster": database cluster
"kubernetes:pingcap.com/v1alpha1:TidbCluster": database cluster
"kubernetes:postgres-operator.crunchydata.com/v1:PostgresCluster": database cluster
"kubernetes:postgres-operator.crunchydata.com/v1beta1:PostgresCluster": database cluster
"kubernetes:postgresql.cnpg.io/v1:Cluster": database cluster
"kubernetes:ps.percona.com/v1:PerconaServerMySQL": database cluster
"kubernetes:ps.percona.com/v1alpha1:PerconaServerMySQL": database cluster
"kubernetes:psmdb.percona.com/v1:PerconaServerMongoDB": database cluster
"kubernetes:pxc.percona.com/v1:PerconaXtraDBCluster": database cluster
"kubernetes:rabbitmq.com/v1beta1:RabbitmqCluster": cluster
"kubernetes:redis.redis.opstreelabs.in/v1beta2:Redis": cache
"kubernetes:redis.redis.opstreelabs.in/v1beta2:RedisCluster": cache
"kubernetes:redis.redis.opstreelabs.in/v1beta2:RedisReplication": cache
"kubernetes:scylla.scylladb.com/v1:ScyllaCluster": database cluster
