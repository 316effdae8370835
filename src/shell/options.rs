//! The options of the programs that matter: which spellings are one option, and which take a value.

/// The options of a program or subcommand. An option is its spellings joined by commas; a final `=` means that it
/// takes a value, and `?` that it may have one attached. `+N` says that options end at the Nth operand, as they do
/// for a wrapper; `-` that long options have one dash; `~` that long options may be abbreviated.
fn lookup(path: &str) -> Option<&'static str> {
    Some(match path {
        // Wrappers.
        "sudo" | "doas" => "+1 u,user= g,group= h,host= p,prompt= C= D,chdir= R= T= U= r= t= s,shell i,login",
        "env" => "+1 u,unset= C,chdir= S,split-string=",
        "command" | "builtin" | "nohup" | "setsid" | "busybox" | "cross-env" | "unbuffer" | "direnv exec" | "eval"
        | "trap" | "source" | "." => "+1",
        "sshpass" | "conda run" => "+1 p= f= n,name=",
        "exec" => "+1 a=",
        "nice" | "ionice" => "+1 n,adjustment= c,class=",
        "time" => "+1 f,format= o,output=",
        "stdbuf" => "+1 i,input= o,output= e,error=",
        "caffeinate" => "+1 t= w=",
        "npx" | "bunx" | "uvx" | "npm exec" | "pnpm exec" | "pnpm dlx" | "yarn exec" | "yarn dlx" | "bundle exec"
        | "poetry run" | "pipenv run" | "uv run" => "+1 p,package= from= with= python= env-file=",
        "timeout" => "+1 s,signal= k,kill-after=",
        "flock" => "+1 w,timeout= E= c,command=",
        "chroot" => "+1 userspec= groups=",
        "watch" => "+1 n,interval=",
        "su" => "c,command= s= g=",
        "ssh" => "+2 b= c= D= E= e= F= I= i= J= L= l= m= O= o= p= Q= R= S= W= w=",
        "xargs" | "parallel" => "+1 I,J,replace= i? n,max-args= P,j,jobs,max-procs= L= s= d,delimiter= E= a,arg-file=",
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "mksh" => "+1 o= O= rcfile= init-file=",
        "read" => "d= p= t= n= N= u= a= i=",
        // Files.
        "rm" => "~ r,R,recursive f,force d,dir",
        "chmod" | "chown" | "chgrp" => "~ R,recursive reference= from=",
        "cp" | "mv" | "ln" | "install" => "t,target-directory= S,suffix= m,mode= o,owner= g,group= r,R,recursive",
        "scp" => "i= P= o= F= J= l= c= S=",
        "rsync" => "e,rsh= exclude= include= exclude-from= include-from= f,filter= files-from= n,dry-run",
        "head" | "tail" => "n,lines= c,bytes=",
        "cut" => "d,delimiter= f,fields= c= b=",
        "sort" => "k,key= t= o,output= T= S=",
        "diff" => "x,exclude= X= I= U= label=",
        "truncate" | "shred" => "s,size= r,reference= n,iterations=",
        "tee" => "a,append",
        "tar" => "f,file= C,directory= exclude= X= T=",
        "zip" => "x,exclude= P=",
        "wipefs" => "a,all o,offset= n,no-act t,types=",
        "grep" | "egrep" | "fgrep" | "zgrep" => {
            "e,regexp= f,file= m,max-count= A,after-context= B,before-context= C,context= d= D= include= exclude= \
             exclude-dir= exclude-from= r,R,recursive"
        }
        "rg" | "ag" | "ack" => {
            "e,regexp= f,file= g,G,iglob,glob= t,type= T,type-not= m,max-count= A,after-context= B,before-context= \
             C,context= j,threads= M,max-columns= r,replace= d,max-depth= E= color= sort= type-add= ignore= ignore-file="
        }
        "sed" | "gsed" => "e,expression= f,file= i,in-place? l=",
        "awk" | "gawk" | "mawk" => "F= v= f,file= i=",
        "jq" | "yq" => "f,from-file,file= arg= argjson= indent= rawfile= slurpfile= i,inplace,in-place",
        "perl" | "ruby" => "e,E,code= i,in-place? I= M= r=",
        "python" | "python3" => "+1 c,code= m= W= X=",
        "node" | "bun" | "deno" => "e,p,eval,print,code= env-file=",
        "php" => "r,code=",
        "curl" => {
            "d,data,data-binary,data-ascii,data-urlencode,json,F,form,H,header,upload= data-raw= T,upload-file= o,output= \
             X,request= u,user= A= e= b= c= K= key= E,cert= cacert= m= w= x="
        }
        "wget" => "post-file,body-file,upload-file= O,output-document,output=",
        "openssl" => "- in= out= inkey= key= keyout=",
        // Git.
        "git" => "C= c= git-dir= work-tree= namespace= config-env=",
        "git commit" => {
            "~ m,message= F,file= C,reuse-message= c,reedit-message= t,template= author= date= cleanup= fixup= squash= \
             trailer= S,gpg-sign? u,untracked-files? n,no-verify verify no-verbose dry-run a,all"
        }
        "git push" => {
            "~ f,force force-with-lease force-if-includes d,delete n,dry-run mirror prune no-verify verify no-verbose \
             o,push-option= repo= receive-pack= u,set-upstream"
        }
        "git merge" | "git pull" | "git rebase" | "git cherry-pick" | "git revert" | "git am" => {
            "~ m,message= F= s,strategy= X,strategy-option= x,exec= S? no-verify no-verbose no-verify-signatures"
        }
        "git clone" => "b,branch= o,origin= depth= filter= reference= c,config= j,jobs=",
        "git reset" => "~ hard help",
        "git clean" => "~ f,force n,dry-run i,interactive e,exclude=",
        "git checkout" => "~ f,force b= B= orphan= p,patch ours theirs conflict=",
        "git checkout-index" => "f,force prefix=",
        "git switch" => "f,force,discard-changes c,create= C,force-create=",
        "git restore" => "~ S,staged W,worktree s,source= p,patch ours theirs",
        "git branch" => "d,delete f,force r,remotes u,set-upstream-to= contains= merged= format= sort=",
        "git stash" => "m,message=",
        "git tag" | "git notes" => "m,message= F,file= u=",
        "git add" | "git stage" => "~ f,force n,dry-run",
        "git rm" => "f,force n,dry-run cached",
        "git worktree" => "f,force b= B=",
        "git reflog" | "git gc" | "git prune" => "n,dry-run expire= expire-unreachable=",
        "git config" => "f,file= t,type= l,list e,edit default=",
        "git grep" => "e,regexp= f,file= A= B= C= m=",
        "git log" | "git show" | "git diff" | "git blame" => "p,u,patch S= G= n= L= grep= author= format= s,no-patch",
        "git submodule foreach" | "git bisect run" => "+1",
        // Databases, clouds and containers.
        "psql" => "c,sql,command= d,dbname= h= p= U,username= f,file= v= o=",
        "mysql" | "mariadb" => "e,execute,sql= u,user= h= P= D= p?",
        "mysqladmin" => "u,user= h= P= p?",
        "mongo" | "mongosh" => "eval,sql= u= p= host= port=",
        "clickhouse-client" | "cqlsh" | "sqlcmd" | "cockroach" | "snowsql" => "q,Q,e,query,execute,sql=",
        "sqlite3" | "duckdb" => "- c,cmd,sql=",
        "redis-cli" | "valkey-cli" => "h= p= a= n= u= user= pass=",
        "terraform" | "tofu" | "terragrunt" => "- var= var-file= target= out=",
        "pulumi" => "s,stack= C,cwd=",
        "kubectl" | "oc" => {
            "n,namespace= context= kubeconfig= cluster= user= f,filename= l,selector= o,output= c,container= A,all-namespaces"
        }
        "helm" => "n,namespace= kube-context=",
        "aws" => "profile= region= output= endpoint-url= query= exclude= include=",
        "gcloud" | "gsutil" | "az" | "bq" => "project= account= r,R,recursive o=",
        "gh" => "R,repo= d,desc= b,body= t,title= f=",
        "docker" | "podman" => "H,host= context= config= filter= a,all",
        "docker compose" | "podman compose" | "docker-compose" => {
            "f,file= p,project-name= profile= env-file= project-directory= t,timeout= rmi= v,volumes"
        }
        "docker exec" | "podman exec" | "docker compose exec" | "docker-compose exec" => {
            "+1 e,env= u,user= w,workdir= env-file= index="
        }
        "npm" | "pnpm" | "yarn" | "cargo" => {
            "prefix= C,dir= cwd= F,filter= workspace= registry= manifest-path= config="
        }
        "tama" => "home= root= a,provider= to= plan=",
        _ => return None,
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    Nothing,
    Value,
    Attached,
}

/// The options in force at a point in a command: those of its subcommand, then those of the program.
pub(super) struct Spec {
    path: String,
    own: &'static str,
    inherited: &'static str,
    operands: usize,
}

impl Spec {
    pub fn of(program: &str) -> Self {
        let own = lookup(program).unwrap_or_default();
        Self { path: program.to_owned(), own, inherited: "", operands: 0 }
    }

    pub fn is_known(&self) -> bool {
        !self.own.is_empty()
    }

    pub fn single_dash(&self) -> bool {
        self.own.starts_with('-')
    }

    /// Takes note of an operand, which may be a subcommand. Returns whether options can still follow.
    pub fn after_operand(&mut self, word: &str) -> bool {
        self.operands += 1;
        if let Some(last) = self.own.strip_prefix('+') {
            return !last.starts_with(&self.operands.to_string());
        }
        if self.path.len() + word.len() < 32 && self.operands <= 2 {
            self.path = format!("{} {word}", self.path);
            if let Some(own) = lookup(&self.path) {
                (self.inherited, self.own, self.operands) = (self.own, own, 0);
            } else if self.path.starts_with("git ") && self.operands == 1 && self.inherited.is_empty() {
                // Git's own options end at the subcommand, where `-c` and `-C` mean other things.
                self.own = "~";
            }
        }
        true
    }

    fn find(&self, is_match: impl Fn(&str) -> bool) -> impl Iterator<Item = (&'static str, Takes)> {
        let inherited = if self.path.starts_with("git ") { "" } else { self.inherited };
        self.own.split(' ').chain(inherited.split(' ')).filter_map(move |option| {
            let spellings = option.trim_end_matches(['=', '?']);
            let takes = match &option[spellings.len()..] {
                "=" => Takes::Value,
                "?" => Takes::Attached,
                _ => Takes::Nothing,
            };
            spellings.split(',').any(&is_match).then(|| (spellings.rsplit(',').next().unwrap_or(spellings), takes))
        })
    }

    pub fn short<'a>(&self, written: &'a str) -> (&'a str, Takes) {
        self.find(|spelling| spelling == written).next().unwrap_or((written, Takes::Nothing))
    }

    pub fn long<'a>(&self, written: &'a str) -> (&'a str, Takes) {
        let abbreviated = || {
            let mut candidates =
                self.find(|spelling| self.own.starts_with('~') && written.len() > 1 && spelling.starts_with(written));
            candidates.next().filter(|_| candidates.next().is_none())
        };
        self.find(|spelling| spelling == written).next().or_else(abbreviated).unwrap_or((written, Takes::Nothing))
    }
}
